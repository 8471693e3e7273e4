#include "core/ranges/map.h"

#include "core/memory.h"

#include <string.h>

struct map *map_copy(const struct map *map)
{
    return memcpy(allocate(sizeof *map), map, sizeof *map);
}

struct map *map_new_even(unsigned shard_count)
{
    struct map *map = allocate_zeroed(1, sizeof *map);
    map->epoch = 1;
    map->range_count = shard_count;
    map->balancing = true;
    for (unsigned shard = 1; shard < shard_count; shard++)
        map->ranges[shard] = (struct range){.start = shard * (UINT64_MAX / shard_count + 1),
                                            .shard = (uint16_t)shard};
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
    const struct move *move = &map->move;
    return map->range_count > 0 && move->phase < MOVE_PHASES && move->from < shard_count &&
           move->to < shard_count;
}

bool map_equal(const struct map *a, const struct map *b)
{
    bool equal = a->range_count == b->range_count && a->quarantine_count == b->quarantine_count &&
                 a->balancing == b->balancing && a->spreading == b->spreading &&
                 memcmp(&a->closed, &b->closed, sizeof a->closed) == 0 &&
                 a->move.epoch == b->move.epoch && a->move.phase == b->move.phase;
    for (size_t i = 0; equal && i < a->range_count; i++)
        equal = a->ranges[i].start == b->ranges[i].start &&
                a->ranges[i].shard == b->ranges[i].shard &&
                a->ranges[i].dedicated == b->ranges[i].dedicated;
    for (size_t i = 0; equal && i < a->quarantine_count; i++)
        equal = interval_equal(a->quarantines[i].interval, b->quarantines[i].interval);
    return equal;
}

const struct quarantine *map_quarantine_in(const struct map *map, struct interval interval)
{
    for (size_t i = 0; i < map->quarantine_count; i++)
        if (interval_meets(map->quarantines[i].interval, interval))
            return &map->quarantines[i];
    return NULL;
}

bool map_cut(struct map *map, uint64_t hash)
{
    size_t index = map_index(map, hash);
    struct range *range = &map->ranges[index];
    if (range->start == hash)
        return true;
    if (map->range_count == LIMIT_RANGES)
        return false;
    memmove(range + 1, range, (map->range_count++ - index) * sizeof *range);
    range[1].start = hash;
    return true;
}

void map_join(struct map *map, size_t index)
{
    struct range *range = &map->ranges[index];
    range[-1].dedicated = false;
    memmove(range, range + 1, (--map->range_count - index) * sizeof *range);
}

static struct interval span(struct interval a, struct interval b)
{
    return (struct interval){min_u64(a.start, b.start), max_u64(a.last, b.last)};
}

void map_add_quarantine(struct map *map, struct quarantine quarantine)
{
    struct interval *nearest = NULL;
    double least_growth = 2;
    for (size_t i = 0; i < map->quarantine_count; i++) {
        struct interval *old = &map->quarantines[i].interval;
        struct interval both = span(*old, quarantine.interval);
        if (interval_equal(both, *old))
            return;
        double growth = interval_share(both) - interval_share(*old);
        if (growth < least_growth) {
            least_growth = growth;
            nearest = old;
        }
    }
    if (map->quarantine_count == LIMIT_QUARANTINES && nearest != NULL)
        *nearest = span(*nearest, quarantine.interval);
    else
        map->quarantines[map->quarantine_count++] = quarantine;
}

void map_lift_quarantine(struct map *map, size_t index)
{
    struct quarantine *lifted = &map->quarantines[index];
    memmove(lifted, lifted + 1, (--map->quarantine_count - index) * sizeof *lifted);
}
