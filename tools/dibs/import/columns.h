// The columns that an import reads, and what a file calls them.
#pragma once

#include "tools/dibs/invocation.h"

enum column {
    COLUMN_NAME,
    COLUMN_OWNER,
    COLUMN_NAMESPACE,
    COLUMN_ID,
    COLUMN_EXPIRES_AT,
    COLUMN_STATE,
    COLUMN_OWNER_HEX,
    COLUMN_NAMESPACE_HEX,
    COLUMN_END,
};

struct columns {
    struct text titles[COLUMN_END]; // empty for one that is ignored
    bool chosen[COLUMN_END];        // by an option
};

struct row {
    uint64_t line;                 // its first
    struct text cells[COLUMN_END]; // NULL bytes where it has no such column
    const char *flaw;              // why it cannot be read, or NULL
    bool is_json;
};

void columns_choose(struct columns *columns, const struct invocation *invocation);

// Whether a header's cell or an object's key is the column's title, in any letter case.
bool columns_match(const struct columns *columns, enum column column, struct text title);

// Whether a file must have the column.
bool columns_need(const struct columns *columns, enum column column);

// Whether it is read from any file, and not only from an export.
bool columns_always_read(const struct columns *columns, enum column column);
