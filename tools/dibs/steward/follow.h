// Following a job that the daemon has queued. The job does not depend on this process.
#pragma once

#include "tools/dibs/report.h"

// The report is a job's. Asks after it until it has ended, with progress on a terminal.
MUST_CHECK enum status follow_job(struct report *report, struct fault *fault);

bool job_is(const json_t *job, const char *state);

// Where a move stands, as a short line of printable ASCII.
enum {
    MOVE_LINE_SIZE = 256
};
const char *move_line(const json_t *move, char line[MOVE_LINE_SIZE]);
