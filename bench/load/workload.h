// Workloads: what to ask, and what a right answer is. They know no wire format and no socket.
#pragma once

#include "bench/load/names.h"
#include "bench/load/wire.h"

// What the workload of a run draws on.
struct material {
    struct names names;
    uint64_t batch; // IDs a request
};

// A request in flight. It points into itself, so it stays where it is until it is answered.
struct question {
    struct query query;
    uint64_t subject; // the number of its name
    char name[NAMES_SCRATCH_SIZE];
    char owner[NAMES_SCRATCH_SIZE];
};

// What one connection has been told so far. It starts zeroed.
struct history {
    uint64_t last_id;
};

struct workload {
    const char *name;
    const char *summary;
    bool preloads;    // all the names are claimed before the run
    bool spends_name; // a request uses one up, so the run ends with the last name
    // Makes the run's request of that number.
    void (*ask)(const struct material *material, uint64_t number, struct question *question);
    // Returns NULL, or what is wrong with a reply that is not an error.
    const char *(*check)(const struct material *material, const struct question *question,
                         const struct reply *reply, struct history *history);
};

enum {
    WORKLOAD_FRESH,
    WORKLOAD_TAKEN,
    WORKLOAD_LOOKUP,
    WORKLOAD_IDS,
    WORKLOAD_END,
};

extern const struct workload workloads[WORKLOAD_END];
