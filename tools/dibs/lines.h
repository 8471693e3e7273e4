// The lines of a text file as people save them, in UTF-8 and in constant memory.
//
// A byte order mark chooses the encoding, which is UTF-8 without one. LF, CRLF and CR end a line.
#pragma once

#include "core/limits.h"
#include "core/status.h"
#include "core/text.h"

#include <unicode/ucnv.h>

enum {
    LINES_CHUNK = 64 << 10,
    LINES_PIVOT = 1024,
};

struct line {
    uint64_t number;  // from 1
    struct text text; // valid until the next call; only the start of a line that is too long
    const char *flaw; // why it is not a line of text; NULL if it is
};

// Starts as zeros.
struct lines {
    int fd;
    const char *label;         // of the file, in messages
    bool ended;                // the file has no more
    bool started;              // its encoding is known
    UConverter *source, *utf8; // NULL for a file in UTF-8
    UChar pivot[LINES_PIVOT], *pivot_source, *pivot_target;
    char raw[LINES_CHUNK];
    size_t raw_length;
    char converted[4 * LINES_CHUNK];
    struct text unread;
    char line[LIMIT_SPELLING];
    size_t length; // of the line so far, which may be more than is kept
    uint64_t number;
    bool after_cr;
};

// `path` is - for standard input.
MUST_CHECK enum status lines_open(struct lines *lines, const char *path, struct fault *fault);

// Reads once, which blocks unless the file is ready. Call it only when lines_next has no line.
MUST_CHECK enum status lines_read(struct lines *lines, struct fault *fault);

// lines_read for a caller with no event loop: it waits even if the file does not block.
MUST_CHECK enum status lines_await(struct lines *lines, struct fault *fault);

// Gives the next line that is not blank. False if what has been read holds no more.
bool lines_next(struct lines *lines, struct line *line);

void lines_close(struct lines *lines);
