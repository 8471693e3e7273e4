// The JSON with which the steward answers. Each result is a new reference. On the steward's thread.
#pragma once

#include "core/ranges/director.h"

#include <jansson.h>

json_t *overview_of_ranges(const struct director *director);
json_t *overview_of_hash(const struct director *director, uint64_t hash);
json_t *overview_of_quarantines(const struct map *map);
json_t *overview_of_job(const struct job *job);
json_t *overview_of_jobs(const struct director *director);
// The moves that a rebalance would make.
json_t *overview_of_rebalance(const struct director *director);
// Of the last window.
json_t *overview_of_load(const struct director *director);

// JSON's numbers cannot hold 64 bits, so a hash is 16 hex digits.
json_t *overview_hash(uint64_t hash);
// An object with "start" and "end", and then the members of `rest`, which it takes over.
json_t *overview_interval(struct interval interval, json_t *rest);

json_t *overview_of_closure(const struct closure *closure, const struct catalog *catalog);
