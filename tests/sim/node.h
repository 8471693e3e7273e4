// A machine that runs one shard, or the steward. It is their host. It crashes alone, and has its
// own clock, disk and copy of the map.
#pragma once

#include "storage/shard/shard.h"
#include "storage/steward.h"
#include "tests/sim/db.h"
#include "tests/sim/world.h"

#define START_MS (ID_DEFAULT_EPOCH_MS + UINT64_C(1000000000))

enum {
    SHARDS_MOST = 4
};

// What a shard was last seen doing.
struct sighting {
    uint64_t departure;
    uint64_t arrival;
    uint64_t version;
    uint64_t spills;
    uint64_t cold_reads;
    uint64_t frozen_sequence;
    size_t sagas;
    size_t holds;
};

struct node {
    struct host host;
    unsigned number;
    uint64_t life;       // rises with each crash
    struct guest *guest; // NULL while it is down
    struct shard *shard; // NULL for the steward too
    struct courier *courier;
    struct charter charter;
    struct db db;
    struct journal_write write;
    struct task *writing;
    uint64_t write_failed_us; // 0 if none has since its start
    uint64_t turn_us;
    uint64_t down_since_us;
    uint64_t cut_off_until_us;
    uint64_t skew_us;   // added to the earliest that a wall clock can be
    uint64_t uptime_us; // of its monotonic clock, as the run began
    struct sighting seen;
};

struct cluster {
    unsigned shard_count;
    struct node nodes[SHARDS_MOST + 1]; // the steward's follows the shards'
    struct steward steward;
    uint64_t skew_most_us;
    uint64_t latest_ms; // that any shard's clock has shown
};

extern struct cluster cluster;

static inline struct node *steward_node(void)
{
    return &cluster.nodes[cluster.shard_count];
}

// No shard's clock is before this.
static inline uint64_t earliest_ms(void)
{
    return START_MS + world.now_us / US_PER_MS;
}

void nodes_begin(void);
void nodes_end(void);
// Runs the next turn or event.
void nodes_step(void);
// Each node comes to hear of the map that has just landed.
void nodes_announce_map(void);

void node_wake(struct node *node);
// It starts again a while later.
void node_crash(struct node *node);
