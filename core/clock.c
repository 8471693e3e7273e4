#include "core/clock.h"

#include "core/base.h"

static uint64_t distance(uint64_t a, uint64_t b)
{
    return max_u64(a, b) - min_u64(a, b);
}

void clock_start(struct clock *clock, uint64_t stored_ms, struct instant now)
{
    *clock = (struct clock){.now_us = stored_ms * US_PER_MS, .last = now};
    if (now.wall_us > clock->now_us && now.wall_us - clock->now_us <= CLOCK_OPERATOR_US)
        clock->now_us = now.wall_us;
    clock_advance(clock, now);
}

void clock_advance(struct clock *clock, struct instant now)
{
    if (now.wall_us < clock->last.wall_us)
        clock->steps_back++;
    clock->now_us += now.monotonic_us - min_u64(clock->last.monotonic_us, now.monotonic_us);
    clock->last = now;

    uint64_t ahead_us = now.wall_us - min_u64(clock->now_us, now.wall_us);
    if (ahead_us <= CLOCK_LEAP_US) {
        clock->now_us += ahead_us;
        clock->leap_us = 0;
        return;
    }
    // A leap of another size has not lasted, however long the one before it did.
    if (clock->leap_us == 0 || distance(ahead_us, clock->leap_us) > CLOCK_LEAP_US)
        clock->leap_since_us = now.monotonic_us;
    clock->leap_us = ahead_us;
    if (ahead_us <= CLOCK_OPERATOR_US &&
        now.monotonic_us - clock->leap_since_us >= CLOCK_PROBATION_US)
        clock_accept(clock);
}

void clock_accept(struct clock *clock)
{
    clock->now_us += clock->leap_us;
    clock->leap_us = 0;
}
