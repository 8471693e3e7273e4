// Reads a line of JSON Lines as a row.
#pragma once

#include "tools/dibs/import/columns.h"

#include <jansson.h>

// What the last row points into. Starts as zeros.
struct objects {
    json_t *parsed;
    char numbers[COLUMN_END][sizeof "-9223372036854775808"];
    struct fault flaw;
};

void objects_read(struct objects *objects, const struct columns *columns, struct text line,
                  struct row *row);
void objects_close(struct objects *objects);
