// A chore may share its CPU with a reactor, so it offers the CPU up every few tens of microseconds.
#pragma once

#include <sched.h>
#include <stddef.h>

static inline void courtesy_yield_every(size_t step, size_t period)
{
    if (step % period == period - 1)
        (void)sched_yield();
}
