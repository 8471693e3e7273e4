// Turns the lines of a file into rows, whichever format it is in.
#pragma once

#include "tools/dibs/import/header.h"
#include "tools/dibs/import/objects.h"

enum format {
    FORMAT_UNKNOWN,
    FORMAT_CSV,
    FORMAT_TSV,
    FORMAT_COPY,
    FORMAT_JSONL,
};

// Starts as zeros.
struct reader {
    enum format format; // stays unknown for a table that the options do not describe
    struct columns columns;
    const char *titles; // of a file that has no header
    char delimiters[sizeof ",;\t|"];
    struct header header;
    unsigned lines_above; // that were not the header
    struct fault no_header;
    uint64_t row_line;
    struct fault flaw;
    struct objects objects;
    struct cells cells;
};

MUST_CHECK enum status reader_open(struct reader *reader, const struct invocation *invocation,
                                   struct fault *fault);

// Sets `row->line` to 0 if what has been read holds no more rows. The row lasts until the next
// call. An error is for a file that cannot be read on.
MUST_CHECK enum status reader_next(struct reader *reader, struct lines *lines, struct row *row,
                                   struct fault *fault);

void reader_close(struct reader *reader);
