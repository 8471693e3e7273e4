#include "storage/backup/throttle.h"

#include "core/clock.h"

#include <time.h>
#include <unistd.h>

#define REST_MOST_US (20 * US_PER_MS)

static uint64_t monotonic_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * US_PER_S + (uint64_t)now.tv_nsec / 1000;
}

enum status throttle_rest(struct throttle *throttle, struct fault *fault)
{
    if (throttle == NULL)
        return STATUS_OK;
    if (throttle->stopping)
        return FAIL(fault, STATUS_UNAVAILABLE, "the daemon is stopping");
    usleep((useconds_t)min_u64(monotonic_us() - throttle->since_us, REST_MOST_US));
    throttle->since_us = monotonic_us();
    return STATUS_OK;
}
