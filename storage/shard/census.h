// Reads a shard's stored records back, with their checksums, and compares them with its plots. It
// spills the live table first and works on a snapshot, so its counts are exact under any load. That
// serves three ends, the more urgent first. On the shard's thread.
#pragma once

#include "core/ranges/survey.h"
#include "storage/books/books.h"

enum census_purpose {
    CENSUS_NONE,
    CENSUS_VERIFY, // a range that has just arrived
    CENSUS_COUNT,  // plots that have been cut
    CENSUS_AUDIT,  // all, and whatever lies between the plots
};

enum {
    SUSPECTS_MOST = 256
};

// A run of hashes that is all of one plot, or all between two.
struct stretch {
    struct interval interval;
    bool owned;
    struct tally expected;
};

struct census {
    struct guest *guest;
    struct books *books;
    struct handover *handover;
    uint64_t wanted_audit; // its id, or 0
    bool gently;

    enum census_purpose purpose;
    uint64_t audit_id;
    uint64_t version;          // of the territory, when the table was frozen
    struct stretch *stretches; // NULL until then
    uint64_t sweep_until_ms;
    size_t stretch_count;
    size_t stretch_at;
    struct interval copies[2];
    size_t copy_count;
    struct tally found; // in this stretch
    struct audit audit;
    uint64_t next_us;  // of a gentle piece
    uint64_t retry_us; // of what has failed
    bool audited;

    struct task task;
    bool reading;
    struct census_piece {
        struct interval interval; // to be read; afterwards, what is left of it
        bool last;
        uint64_t records_left;
        enum status status;
        size_t suspect_count;
        struct suspect {
            uint64_t id;
            size_t key_length;
            char key[KEY_MOST];
        } suspects[SUSPECTS_MOST];
    } piece;
    unsigned asking; // about so many suspects
};

// It may write one request's worth. `spill_fails` ends a wait for one. Returns when it is next due.
uint64_t census_turn(struct census *census, bool spill_fails);
void census_hear(struct census *census, const struct request *answer);
void census_note_freeze(struct census *census);

// Takes the survey's question, and fills in the answer to it.
void census_answer(struct census *census, struct survey *survey);
void census_close(struct census *census);
