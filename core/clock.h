// The clock guard: a time that advances with the monotonic clock, and follows the wall clock only
// forward and only by believable steps. Each shard has its own, on its own thread.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define US_PER_MS UINT64_C(1000)
#define US_PER_S UINT64_C(1000000)
#define NEVER UINT64_MAX

// A step forward of more than this is a leap, and is held off.
#define CLOCK_LEAP_US US_PER_S
// A leap that has lasted this long is accepted...
#define CLOCK_PROBATION_US (600 * US_PER_S)
// ...unless it is longer than this. So is a downtime.
#define CLOCK_OPERATOR_US (US_PER_S * 30 * 86400)

// One reading of both clocks. The wall clock is read first, so that a pause between the two
// readings cannot look like a step forward.
struct instant {
    uint64_t wall_us;
    uint64_t monotonic_us;
};

struct clock {
    uint64_t now_us;        // the guarded Unix time
    uint64_t leap_us;       // how far ahead the wall clock is, if that is being held off; else 0
    uint64_t leap_since_us; // monotonic
    uint64_t steps_back;
    struct instant last;
};

// `stored_ms` is the last guarded time that was made durable.
void clock_start(struct clock *clock, uint64_t stored_ms, struct instant now);
void clock_advance(struct clock *clock, struct instant now);

// The operator's word that the leap being held off is the true time.
void clock_accept(struct clock *clock);

static inline uint64_t clock_ms(const struct clock *clock)
{
    return clock->now_us / US_PER_MS;
}
