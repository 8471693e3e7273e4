// What a row asks for, and what came of it.
#pragma once

#include "core/limits.h"
#include "tools/dibs/import/columns.h"

enum outcome {
    OUTCOME_CHANGED,
    OUTCOME_UNCHANGED,
    OUTCOME_CONFLICT,
    OUTCOME_REFUSED,
    OUTCOME_UNANSWERED,
    OUTCOME_END,
};

enum entry_part {
    ENTRY_NAMESPACE,
    ENTRY_NAME,
    ENTRY_OWNER,
    ENTRY_MESSAGE, // why it was refused
    ENTRY_PARTS,
};

enum {
    ENTRY_LONGEST_NAMESPACE = LIMIT_NAMESPACE + 1 + LIMIT_TENANT,
    ENTRY_LONGEST_MESSAGE = 256,
};

// An earlier line that holds the same name.
struct twin {
    uint64_t line; // 0 if there is none
    bool same_owner;
};

// It holds no pointer, so its first entry_size bytes can be spooled.
struct entry {
    struct twin twin;
    uint64_t line;
    uint64_t id;
    uint64_t until_ms;
    uint64_t digest; // 0 unless the daemon has judged the name
    uint8_t outcome;
    uint8_t reason;             // of a conflict
    uint16_t ends[ENTRY_PARTS]; // in `bytes`
    char bytes[ENTRY_LONGEST_NAMESPACE + LIMIT_SPELLING + LIMIT_OWNER + ENTRY_LONGEST_MESSAGE];
};

// Leaves the entry unanswered, or refuses it. `ns` is the command line's, and may be NULL.
void entry_read(struct entry *entry, const struct row *row, const struct columns *columns,
                const char *ns);

void entry_refuse(struct entry *entry, const char *message);

static inline struct text entry_text(const struct entry *entry, enum entry_part part)
{
    return text_between(entry->bytes + (part > 0 ? entry->ends[part - 1] : 0),
                        entry->bytes + entry->ends[part]);
}

static inline size_t entry_size(const struct entry *entry)
{
    return offsetof(struct entry, bytes) + entry->ends[ENTRY_MESSAGE];
}
