#include "net/helpers.h"

#include "core/memory.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

// A chore gives way to its reactor. Any nicer, and other programs could starve a spill.
enum {
    CHORE_NICENESS = 5
};

// NULL once it is time to stop.
static struct task *next_task(struct helpers *helpers)
{
    pthread_mutex_lock(&helpers->lock);
    while (helpers->queue.first == NULL && !helpers->stopping)
        pthread_cond_wait(&helpers->work, &helpers->lock);
    struct task *task = list_pop(&helpers->queue);
    bool more = helpers->queue.first != NULL;
    pthread_mutex_unlock(&helpers->lock);
    if (more)
        pthread_cond_signal(&helpers->work);
    return task;
}

static void *help(void *argument)
{
    struct helpers *helpers = argument;
    pthread_setname_np(pthread_self(), helpers->lane == LANE_READ ? "dibs-read" : "dibs-chore");
    if (helpers->lane != LANE_READ)
        (void)setpriority(PRIO_PROCESS, (id_t)gettid(), CHORE_NICENESS);
    for (struct task *task; (task = next_task(helpers)) != NULL;) {
        task->run(task);
        helpers->hand_back(task);
    }
    return NULL;
}

enum status helpers_start(struct helpers *helpers, enum lane lane, unsigned count,
                          void (*hand_back)(struct task *task), struct fault *fault)
{
    *helpers = (struct helpers){
        .lane = lane,
        .hand_back = hand_back,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .work = PTHREAD_COND_INITIALIZER,
        .threads = allocate_zeroed(count, sizeof(pthread_t)),
    };
    for (; helpers->count < count; helpers->count++) {
        errno = pthread_create(&helpers->threads[helpers->count], NULL, help, helpers);
        if (errno != 0)
            return FAIL(fault, STATUS_IO, "cannot start a thread: %m; raise the limit on tasks");
    }
    return STATUS_OK;
}

void helpers_stop(struct helpers *helpers)
{
    if (helpers->threads == NULL)
        return;
    pthread_mutex_lock(&helpers->lock);
    helpers->stopping = true;
    pthread_mutex_unlock(&helpers->lock);
    pthread_cond_broadcast(&helpers->work);
    for (unsigned i = 0; i < helpers->count; i++)
        pthread_join(helpers->threads[i], NULL);
    free(helpers->threads);
}

void helpers_submit(struct helpers *helpers, struct list *tasks)
{
    pthread_mutex_lock(&helpers->lock);
    list_append(&helpers->queue, tasks);
    pthread_mutex_unlock(&helpers->lock);
    pthread_cond_signal(&helpers->work);
}
