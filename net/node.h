// What every core knows of the running daemon. Constant while it serves.
#pragma once

#include "core/charter.h"
#include "core/host.h"

struct node {
    const struct charter *charter;
    unsigned core_count;
    size_t memory;
    struct guest *guests[LIMIT_CORES + 1]; // by shard, and then the steward
};

static inline unsigned node_steward(const struct node *node)
{
    return node->charter->shard_count;
}

static inline unsigned node_core_of(const struct node *node, unsigned shard)
{
    return shard % node->core_count;
}
