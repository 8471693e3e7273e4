// Splits the lines of a CSV or TSV file, or of PostgreSQL's COPY text, into the cells of a row.
#pragma once

#include "tools/dibs/lines.h"

#include <csv.h>

enum {
    CELLS_MOST = 16384, // a spreadsheet's width
};

struct cell_style {
    char delimiter;
    bool escaped; // by backslashes, and never quoted
    bool padded;  // blanks round a cell are no part of it
};

enum cut {
    CUT_WHOLE,
    CUT_OPEN, // a quoted cell goes on in the next line
    CUT_STRAY_QUOTE,
    CUT_TOO_LONG,
};

// Starts as zeros.
struct cells {
    struct cell_style style;
    struct csv_parser parser;
    bool open;
    size_t size; // of the row's lines
    size_t used; // of `bytes`
    size_t count;
    struct text at[CELLS_MOST]; // valid until the next line is taken
    char bytes[LINES_LONGEST];
};

// Forgets a row that is open.
void cells_start(struct cells *cells, struct cell_style style);

enum cut cells_cut(struct cells *cells, struct text line);

void cells_close(struct cells *cells);
