// The node's load over the last few minutes, so that the page has a past when it is opened. On the
// HTTP thread.
#pragma once

#include "net/http/inquiry.h"

#define HISTORY_STEP_US US_PER_S

enum {
    HISTORY_POINTS = 300
};

// What happened since the point before.
struct point {
    uint64_t at_us; // monotonic
    uint64_t span_us;
    uint64_t requests;
    uint64_t refusals;
    uint64_t errors;
    uint64_t p50_us;
    uint64_t p99_us;
};

struct history {
    unsigned shard_count;
    struct meter *meters; // by shard, as they were last heard
    uint64_t last_us;
    uint64_t count;
    struct point points[HISTORY_POINTS]; // a ring
};

void history_open(struct history *history, unsigned shard_count, uint64_t now_us);
void history_close(struct history *history);

void history_note(struct history *history, const struct answers *answers, uint64_t now_us);

// Oldest first: [ms ago, ms long, requests, refusals, errors, p50 in µs, p99 in µs].
json_t *history_to_json(const struct history *history, uint64_t now_us);
