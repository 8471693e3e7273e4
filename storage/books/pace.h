// How far a spill has come, so that its shard can keep in step. A spill gets only the CPU that the
// reactor leaves. If claims outran it they would all wait at once, for whatever was left of it.
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum {
    PACE_WHOLE = 1024
};

// Work is counted in rough nanoseconds.
struct pace {
    uint64_t total;
    uint64_t done;
    _Atomic unsigned share_done; // up to PACE_WHOLE; the shard reads it
};

static inline void pace_start(struct pace *pace, uint64_t total)
{
    pace->total = total;
    pace->done = 0;
}

static inline void pace_step(struct pace *pace, uint64_t work)
{
    pace->done += work;
    uint64_t share = pace->done < pace->total ? pace->done * PACE_WHOLE / pace->total : PACE_WHOLE;
    atomic_store_explicit(&pace->share_done, (unsigned)share, memory_order_relaxed);
}

// For a tight loop, whose every step is `work`.
static inline void pace_loop(struct pace *pace, uint64_t step, uint64_t work)
{
    if (step % 1024 == 0)
        pace_step(pace, 1024 * work);
}
