// A run of hashes, with both of its ends.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct interval {
    uint64_t start;
    uint64_t last;
};

#define INTERVAL_ALL ((struct interval){0, UINT64_MAX})

static inline bool interval_has(struct interval interval, uint64_t hash)
{
    return hash - interval.start <= interval.last - interval.start;
}

static inline bool interval_equal(struct interval a, struct interval b)
{
    return a.start == b.start && a.last == b.last;
}

static inline bool interval_meets(struct interval a, struct interval b)
{
    return a.start <= b.last && b.start <= a.last;
}

// Of all hashes.
static inline double interval_share(struct interval interval)
{
    return ((double)(interval.last - interval.start) + 1) / 0x1p64;
}
