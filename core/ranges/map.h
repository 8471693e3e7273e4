// The map: which shard has each interval of the hash, which move is authorised, and what is set
// aside. It routes requests, but a shard trusts only its own territory (P4). Constant once it has
// been published, so any thread may read it.
#pragma once

#include "core/base.h"
#include "core/interval.h"
#include "core/limits.h"
#include "core/text.h"

// It reaches to the start of the next range, or to the last hash.
struct range {
    uint64_t start;
    uint16_t shard;
    bool dedicated; // to one name
};

// The values of these two enums are stored.
enum move_phase {
    MOVE_NONE,
    MOVE_PLANNED,
    MOVE_CANCELLED, // if the source has not given the range yet
    MOVE_PUBLISHED, // the range is the target's, which audits it
    MOVE_DOUBTED,   // that audit failed, so the source keeps its copy
    MOVE_CLEANING,  // the source may delete its copy
    MOVE_PHASES,
};

enum quarantine_cause {
    CAUSE_OPERATOR,
    CAUSE_DUPLICATE,
    CAUSE_MISPLACED,
    CAUSE_MISCOUNTED,
    CAUSE_DAMAGED,
    CAUSES,
};

struct move {
    enum move_phase phase;
    uint64_t epoch; // of the map that planned it; 0 if there is no move
    struct interval interval;
    uint16_t from;
    uint16_t to;
    uint64_t rate; // in records a second; 0 for no limit
};

struct quarantine {
    struct interval interval;
    enum quarantine_cause cause;
};

// Where no name may be called free.
struct closure {
    bool everywhere;
    bool spaces[LIMIT_NAMESPACES]; // by number
};

static inline bool closure_is_in_force(const struct closure *closure)
{
    return closure->everywhere || memchr(closure->spaces, true, sizeof closure->spaces) != NULL;
}

static inline bool closure_has(const struct closure *closure, uint16_t space)
{
    return closure->everywhere || closure->spaces[space];
}

struct map {
    uint64_t epoch;
    size_t range_count;
    size_t quarantine_count;
    bool balancing;
    bool spreading; // shards have been added, and have not had their share yet
    struct move move;
    struct closure closed;
    struct range ranges[LIMIT_RANGES];
    struct quarantine quarantines[LIMIT_QUARANTINES];
};

// Free each with free().
struct map *map_new_even(unsigned shard_count);
struct map *map_copy(const struct map *map);

// Whether the ranges rise, cover every hash, and name only shards that exist.
bool map_is_valid(const struct map *map, unsigned shard_count);

static inline const struct range *map_find(const struct map *map, uint64_t hash)
{
    const struct range *range = map->ranges;
    for (size_t count = map->range_count; count > 1; count -= count / 2)
        range += range[count / 2].start <= hash ? count / 2 : 0;
    return range;
}

static inline size_t map_index(const struct map *map, uint64_t hash)
{
    return (size_t)(map_find(map, hash) - map->ranges);
}

static inline struct interval map_interval(const struct map *map, size_t index)
{
    return (struct interval){map->ranges[index].start, index + 1 < map->range_count
                                                           ? map->ranges[index + 1].start - 1
                                                           : UINT64_MAX};
}

// The first that meets the interval, or NULL.
const struct quarantine *map_quarantine_in(const struct map *map, struct interval interval);

static inline bool map_sets_aside(const struct map *map, uint64_t hash)
{
    return map->quarantine_count > 0 &&
           map_quarantine_in(map, (struct interval){hash, hash}) != NULL;
}

// But for the epoch.
bool map_equal(const struct map *a, const struct map *b);

// These edit a copy that has not been published.

// Makes a range start at the hash. False if there is no room for another.
MUST_CHECK bool map_cut(struct map *map, uint64_t hash);
// Joins a range to the one before it.
void map_join(struct map *map, size_t index);
// If there is no room for another, the nearest grows to cover it.
void map_add_quarantine(struct map *map, struct quarantine quarantine);
void map_lift_quarantine(struct map *map, size_t index);
