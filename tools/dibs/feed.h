// One event loop over a file and a client, for the verbs that make a request of each line.
#pragma once

#include "tools/dibs/lines.h"
#include "tools/dibs/output.h"
#include "tools/dibs/terminal.h"

// Starts as zeros, but for the callbacks and their context.
struct feed {
    // Submits lines until there is no room, which gives true, or more must be read.
    bool (*submit)(void *context);
    // Shows the counts on `progress`, after `share`.
    void (*show)(void *context, const char *share);
    void *context;
    struct dibs *client;
    enum status stopped; // why no more lines are sent, or STATUS_OK
    struct fault fault;
    bool shows_progress;
    struct progress progress;
    uint64_t progress_tick;
    off_t size; // of the file; 0 if not known
    struct lines lines;
};

// The feed must be closed even if this fails.
MUST_CHECK enum status feed_open(struct feed *feed, const struct invocation *invocation,
                                 const char *path);

// Returns once the file has ended or the feed has stopped, and every request has its reply.
void feed_run(struct feed *feed);

// Stops for an error that would meet the lines to come as well. The first cause is kept.
void feed_stop(struct feed *feed, uint64_t line, enum status status, const char *message);

// Prints the totals, if any, and why the feed stopped. Takes their reference.
enum exit_code feed_conclude(const struct feed *feed, const struct invocation *invocation,
                             json_t *totals, uint64_t refused, uint64_t taken);

void feed_close(struct feed *feed);
