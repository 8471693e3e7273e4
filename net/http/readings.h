// The numbers that an inquiry's answers come to, for the metrics and the page alike.
#pragma once

#include "net/http/inquiry.h"

// What is known even when nobody answers.
struct node_readings {
    bool partial;
    bool steward_up;
    uint64_t started_ms;
    uint64_t connections;
    uint64_t resident_bytes;
    uint64_t budget_bytes;
    uint64_t ids_left_ms;
    uint64_t spare_workers;
};

struct steward_readings {
    uint64_t epoch;
    uint64_t ranges;
    uint64_t quarantines;
    bool moving;
    uint64_t moves_done;
    uint64_t moves_aborted;
    uint64_t source_claims;
    uint64_t target_claims;
};

struct audit_readings {
    uint64_t age_ms;
    bool partial;
    uint64_t duplicates;
    uint64_t misplaced;
    uint64_t damaged;
    uint64_t miscounted;
    uint64_t gaps;
    uint64_t overlaps;
};

struct readings {
    unsigned shard_count;
    struct answers answers;
    struct node_readings node;
    struct steward_readings steward; // if `node.steward_up`
    bool audited;
    struct audit_readings audit;
    struct shard_report *total; // of the shards that serve
};

// Call readings_free afterwards.
void readings_take(struct readings *readings, struct inquiry *inquiry, enum depth depth,
                   struct crew *crew);
void readings_free(struct readings *readings);

// "serving", "out-of-service" or "silent". `report` is NULL for a shard that did not answer.
const char *readings_state_of(const struct shard_report *report);
