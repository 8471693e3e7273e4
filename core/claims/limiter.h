// The limit on each client's new reservations: a token bucket, kept as the time at which it will be
// full again. A client's names spread over every shard, so this is the one thing that a node's
// cores all write to. Any thread.
#pragma once

#include "core/text.h"

// `count` at once, and as many again in each period. A count of 0 is no limit.
struct rate {
    uint64_t count;
    uint64_t period_ms;
};

struct limiter;

// Free it with free().
struct limiter *limiter_new(size_t size, uint64_t seed);

// Takes `count` tokens, at most the rate's, and returns 0; or none, and returns the ms to wait.
MUST_CHECK uint64_t limiter_take(struct limiter *limiter, uint16_t space, struct text client,
                                 struct rate rate, unsigned count, uint64_t now_ms);
void limiter_refund(struct limiter *limiter, uint16_t space, struct text client, struct rate rate,
                    unsigned count);
