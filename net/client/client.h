// The inside of a client, shared by the files of libdibs.
#pragma once

#include "core/clock.h"
#include "net/client/channel.h"
#include "net/client/queue.h"

struct dibs {
    struct queue queue;
    struct channel channel;
    uint32_t timeout_ms;
    uint32_t silence_ms;
    size_t unfinished;
    size_t parked;
    uint64_t expiry_ms; // no deadline is earlier
    uint64_t retry_ms;  // when to dial again, or to send what is parked
    uint64_t heard_ms;  // when the daemon last spoke, or began to owe a reply
    unsigned setbacks;  // since all was last well; the pause doubles with each
    uint64_t random;
    uint64_t last_id; // the greatest that NEXTID has delivered
    bool busy;        // callbacks may be running
    bool closing;
    char server[TEXT_EXCERPT_SIZE];
    struct fault trouble;      // what last went wrong, if it has not passed
    struct fault message;      // of the reply that a callback is given
    struct fault call_message; // of a blocking call's reply
};

uint64_t client_now_ms(void);

// outcome.c decides how each request ends, and runs the callbacks.

// Takes the next reply. False if it cannot be one.
MUST_CHECK bool outcome_of_reply(struct dibs *client, struct item frame);

// Ends the requests whose deadlines are at or before `now_ms`, saying that `what` happened.
void outcome_expire(struct dibs *client, uint64_t now_ms, const char *what);

// Gives up on the replies that are owed, ends the requests that cannot safely be sent again, and
// queues the rest from the start.
void outcome_new_round(struct dibs *client);
