// What an import must remember of its lines, kept in temporary files so that its memory does not
// grow with them. The files have no name, and end with the process.
//
// The index has a mark for each line that the daemon has judged. The log has the whole entry of
// each line that may have to be reported. Both are in the order of the lines.
#pragma once

#include "tools/dibs/import/entry.h"

#include <stdio.h>

// Starts as zeros.
struct spool {
    FILE *index;
    FILE *log;
    uint64_t marks;
    uint64_t log_size;
    bool wants_twins; // some entry of the log has a mark
};

// The spool must be closed even if this fails.
MUST_CHECK enum status spool_open(struct spool *spool, struct fault *fault);

MUST_CHECK enum status spool_add(struct spool *spool, const struct entry *entry, bool logged,
                                 struct fault *fault);

// Gives each entry of the log its twin, and goes back to the first.
MUST_CHECK enum status spool_rewind(struct spool *spool, struct fault *fault);

// STATUS_NO after the last entry.
MUST_CHECK enum status spool_next(struct spool *spool, struct entry *entry, struct fault *fault);

void spool_close(struct spool *spool);
