// What one shard says of itself, in the bytes of a request, and what the store says of its files.
#pragma once

#include "core/ranges/handover.h"

struct journal_use {
    uint64_t writes;
    uint64_t bytes;
    uint64_t busy_us;
    uint64_t failures;
};

struct shard_report {
    bool serving;
    bool filter_ready;
    bool closed; // everywhere, or in some namespace
    bool chore_failing;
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
    struct meter meter;
    struct journal_use journal;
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

struct family_report {
    uint64_t bytes;
    uint64_t backlog; // of files that await compaction
};

struct store_report {
    uint64_t disk_size;
    uint64_t disk_free;
    uint64_t compactions;                       // under way
    struct family_report families[LIMIT_CORES]; // by shard
};

// How the store is asked for its report. It blocks, so on a helper. False if it cannot tell.
struct scales {
    bool (*weigh)(struct scales *scales, struct store_report *report);
};
