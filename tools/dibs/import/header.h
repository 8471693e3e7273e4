// Finds a table's delimiter, and where its columns are.
#pragma once

#include "tools/dibs/import/cells.h"
#include "tools/dibs/import/columns.h"

struct header {
    struct cell_style style;
    size_t width;              // 0 until it is known
    size_t places[COLUMN_END]; // SIZE_MAX for a column that is not there
};

// These try each of `delimiters` in the header's style, and use `cells` as scratch.

// Leaves the width 0 if the line is not the header.
MUST_CHECK enum status header_find(struct header *header, const struct columns *columns,
                                   struct cells *cells, struct text line, const char *delimiters,
                                   struct fault *fault);

// For a file with no header: `titles` are between commas, and `line` is its first row.
MUST_CHECK enum status header_assume(struct header *header, const struct columns *columns,
                                     struct cells *cells, struct text line, const char *delimiters,
                                     const char *titles, struct fault *fault);
