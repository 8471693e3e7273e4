// The report of an import's conflicts and refusals: on stderr, or in a CSV or JSON Lines file.
#pragma once

#include "tools/dibs/import/entry.h"
#include "tools/dibs/lines.h"

#include <stdio.h>

// Starts as zeros.
struct findings {
    const char *label; // of the file that was read
    FILE *file;        // NULL for stderr
    bool as_json;
};

// `path` may be NULL.
MUST_CHECK enum status findings_open(struct findings *findings, const char *path,
                                     const struct lines *input, struct fault *fault);
void findings_add(const struct findings *findings, const struct entry *entry);

// Fails if any of the report could not be written.
MUST_CHECK enum status findings_close(struct findings *findings, struct fault *fault);
