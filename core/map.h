// The map: which shard has each interval of the hash. Constant once made, so any thread may read.
#pragma once

#include "core/base.h"

#include <stdbool.h>

// It reaches to the start of the next range, or to the last hash.
struct range {
    uint64_t start;
    uint16_t shard;
};

struct map {
    uint64_t epoch;
    size_t range_count;
    struct range ranges[];
};

// Free either with free().
struct map *map_new(uint64_t epoch, size_t range_count);
struct map *map_new_even(unsigned shard_count);

// Whether the ranges rise, cover every hash, and name only shards that exist.
bool map_is_valid(const struct map *map, unsigned shard_count);

static inline const struct range *map_find(const struct map *map, uint64_t hash)
{
    const struct range *range = map->ranges;
    for (size_t count = map->range_count; count > 1; count -= count / 2)
        range += range[count / 2].start <= hash ? count / 2 : 0;
    return range;
}
