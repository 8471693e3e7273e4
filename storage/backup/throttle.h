// Keeps long work in the background to half of the time, in short pieces, and ends it when the
// daemon stops. On the helper that does the work.
#pragma once

#include "core/status.h"

#include <stdatomic.h>

struct throttle {
    atomic_bool stopping; // any thread may set it
    uint64_t since_us;
};

// After each piece of work. With NULL, it does nothing.
MUST_CHECK enum status throttle_rest(struct throttle *throttle, struct fault *fault);
