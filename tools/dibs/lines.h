// The lines of a text file as people save them, in UTF-8 and in constant memory.
//
// A byte order mark chooses the encoding, which is otherwise the stated one or UTF-8. LF, CRLF and
// CR end a line.
#pragma once

#include "core/limits.h"
#include "core/status.h"
#include "core/text.h"

#include <unicode/ucnv.h>

enum {
    LINES_CHUNK = 64 << 10,
    LINES_PIVOT = 1024,
    LINES_LONGEST = 1 << 20,
};

struct line {
    uint64_t number;  // from 1
    struct text text; // valid until the next call; only the start of a line that is too long
    const char *flaw; // why it is not a line of text; NULL if it is
};

// Starts as zeros, but for `encoding`.
struct lines {
    int fd;
    const char *label;         // of the file, in messages
    const char *encoding;      // as the user states it, or NULL
    bool is_checked;           // the file has shown that it is not in UTF-8 after all
    bool ended;                // the file has no more
    bool started;              // its encoding is known
    UConverter *source, *utf8; // NULL for a file in UTF-8
    UChar pivot[LINES_PIVOT], *pivot_source, *pivot_target;
    char raw[LINES_CHUNK];
    size_t raw_length;
    char converted[4 * LINES_CHUNK];
    struct text unread;
    char line[LINES_LONGEST];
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

// Gives the next line, flawed only if it is over LINES_LONGEST. False if what has been read holds
// no more.
bool lines_take(struct lines *lines, struct line *line);

// lines_take for a list of names: it skips blank lines, and finds every flaw.
bool lines_next(struct lines *lines, struct line *line);

// Why this cannot be text that was decoded rightly, or NULL.
const char *lines_flaw(struct text text);

// Whether it is ASCII with no NUL.
bool lines_is_plain(struct text text);

// Without the spaces and tabs round it.
struct text lines_trim(struct text text);

void lines_close(struct lines *lines);
