#include "core/map.h"

#include "core/memory.h"

struct map *map_new(uint64_t epoch, size_t range_count)
{
    struct map *map = allocate_zeroed(1, sizeof *map + range_count * sizeof *map->ranges);
    map->epoch = epoch;
    map->range_count = range_count;
    return map;
}

struct map *map_new_even(unsigned shard_count)
{
    struct map *map = map_new(1, shard_count);
    for (unsigned shard = 1; shard < shard_count; shard++)
        map->ranges[shard] =
            (struct range){shard * (UINT64_MAX / shard_count + 1), (uint16_t)shard};
    return map;
}

bool map_is_valid(const struct map *map, unsigned shard_count)
{
    for (size_t i = 0; i < map->range_count; i++) {
        const struct range *range = &map->ranges[i];
        bool rises = i == 0 ? range->start == 0 : range->start > range[-1].start;
        if (!rises || range->shard >= shard_count)
            return false;
    }
    return map->range_count > 0;
}
