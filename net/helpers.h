// Threads for the work that would stall a reactor. All of a node's cores share them.
#pragma once

#include "core/host.h"
#include "core/status.h"

#include <pthread.h>

struct helpers {
    enum lane lane;
    void (*hand_back)(struct task *task); // on the helper, once the task has run
    pthread_mutex_t lock;
    pthread_cond_t work;
    struct list queue;
    bool stopping;
    unsigned count;
    pthread_t *threads;
};

// Call helpers_stop whatever this returns.
MUST_CHECK enum status helpers_start(struct helpers *helpers, enum lane lane, unsigned count,
                                     void (*hand_back)(struct task *task), struct fault *fault);
void helpers_stop(struct helpers *helpers);

// Any thread. Empties the list.
void helpers_submit(struct helpers *helpers, struct list *tasks);
