// What one shard says of itself, in the bytes of a request.
#pragma once

#include "core/ranges/handover.h"

struct shard_report {
    bool serving;
    bool filter_ready;
    uint64_t worker;
    struct tally tally;
    struct endings endings;
    uint64_t oldest_unswept_ms;
    uint64_t sagas;
    uint64_t holds;
    uint64_t spills;
    uint64_t cold_reads;
    uint64_t filter_rebuilds;
    uint64_t clock_ms;
    uint64_t held_leap_ms;
    uint64_t clock_steps_back;
    struct side departure;
    struct side arrival;
    struct fault problem;
    struct client_row clients[]; // for TOPCLIENTS, CLIENTS_REPORTED of them
};

static inline size_t report_size(enum op op)
{
    return sizeof(struct shard_report) +
           (op == OP_TOPCLIENTS ? CLIENTS_REPORTED * sizeof(struct client_row) : 0);
}

static inline struct shard_report *request_report(struct request *request)
{
    return (struct shard_report *)(void *)request->bytes;
}
