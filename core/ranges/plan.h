// Which hashes to move where. Plain functions.
#pragma once

#include "core/ranges/survey.h"

// The interval lies within one range.
struct step_plan {
    struct interval interval;
    uint16_t from;
    uint16_t to;
};

// The next move towards an equal share of the hashes for each shard that answered. False if they
// are near enough to that.
MUST_CHECK bool plan_evenly(const struct map *map, const struct round *round, unsigned shard_count,
                            struct step_plan *plan);

// A move that would cool the busiest shard, by a round that closed a window of `window_us`. False
// if no shard is hot, or no move would help.
MUST_CHECK bool plan_by_load(const struct map *map, const struct round *round, unsigned shard_count,
                             uint64_t window_us, struct step_plan *plan);

// Makes the interval a range of its own. False if there is no room for that.
MUST_CHECK bool plan_cut(struct map *map, struct interval interval);

// Joins neighbours on one shard, if the map has grown crowded.
void plan_tidy(struct map *map, unsigned shard_count);

// All that the shard was asked in the window.
struct meter survey_load(const struct survey *survey);
