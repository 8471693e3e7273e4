// Whether every reactor is turning: each is sent a task, and has to finish it. On the main thread.
#pragma once

#include "net/reactor.h"

struct probe {
    struct task task;
    atomic_bool out;
};

// Starts as zeros, and must last as long as the reactors run.
struct pulse {
    struct probe probes[LIMIT_CORES];
};

// Returns whether every reactor has turned since it last returned true. If not, `*late` is one that
// has not.
bool pulse_take(struct pulse *pulse, struct crew *crew, unsigned *late);
