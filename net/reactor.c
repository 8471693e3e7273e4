#include "net/reactor.h"

#include <sched.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

// Waking costs more than most waits for the disk or for a busy client's next request.
#define SPIN_US 200

static uint64_t read_us(clockid_t clock)
{
    struct timespec time;
    clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * US_PER_S + (uint64_t)time.tv_nsec / 1000;
}

struct instant instant_now(void)
{
    uint64_t wall_us = read_us(CLOCK_REALTIME);
    return (struct instant){wall_us, read_us(CLOCK_BOOTTIME)};
}

static struct reactor *reactor_of(struct host *host)
{
    return CONTAINER_OF(host, struct reactor, host);
}

void reactor_ring_bell(struct reactor *reactor)
{
    (void)eventfd_write(reactor->bell, 1);
}

// The sender posts and then looks at `asleep`; the reactor sets that and then looks for mail. So
// one of them sees the other.
static void post(struct reactor *to, struct mailbox *mailbox, struct list *batch)
{
    if (batch->first == NULL)
        return;
    mailbox_post(mailbox, batch);
    if (atomic_load(&to->asleep) && atomic_exchange(&to->asleep, false))
        reactor_ring_bell(to);
}

void reactor_post(struct task *task)
{
    struct reactor *home = reactor_of(task->home);
    post(home, &home->tasks, &(struct list){&task->link, &task->link});
}

static void host_write(struct host *host, int file, const void *bytes, size_t length,
                       uint64_t offset, struct task *task)
{
    ring_write(&reactor_of(host)->ring, file, (struct text){bytes, length}, offset, task);
}

static void host_offload(struct host *host, enum lane lane, struct task *task)
{
    task->home = host;
    task->offloaded = true;
    reactor_of(host)->offloaded++;
    list_push(&reactor_of(host)->offloads[lane], &task->link);
}

static void host_answer(struct host *host, struct list *requests)
{
    struct reactor *reactor = reactor_of(host);
    for (struct request *request; (request = list_pop(requests)) != NULL;) {
        if (request->core != reactor->router.core) {
            list_push_front(&reactor->answers_out[request->core], &request->link);
            continue;
        }
        reactor->router.stirred |= request->phase != PHASE_CALL;
        request->origin->answered(request->origin, request);
    }
}

static void host_send(struct host *host, struct request *request, unsigned shard)
{
    router_send(&reactor_of(host)->router, request, shard);
}

static void go_on_with_tour(struct crew *crew, struct task *task)
{
    struct reactor *next = task->cores_to_visit > 0 ? crew->reactors[task->cores_to_visit - 1]
                                                    : reactor_of(task->home);
    post(next, &next->tasks, &(struct list){&task->link, &task->link});
}

static void host_tour(struct host *host, struct task *task)
{
    struct crew *crew = reactor_of(host)->crew;
    task->home = host;
    task->offloaded = false;
    task->cores_to_visit = crew->node.core_count;
    go_on_with_tour(crew, task);
}

static void listen_for_bell(struct reactor *reactor)
{
    struct io_uring_sqe *entry = ring_entry(&reactor->ring);
    io_uring_prep_read(entry, reactor->bell, &reactor->bell_count, sizeof reactor->bell_count, 0);
    ring_tie(entry, &reactor->ringing);
}

static void on_bell(struct operation *operation, int result, unsigned flags)
{
    (void)result;
    (void)flags;
    listen_for_bell(CONTAINER_OF(operation, struct reactor, ringing));
}

enum status reactor_open(struct crew *crew, unsigned core, size_t front_memory, struct fault *fault)
{
    struct reactor *reactor = allocate_aligned(_Alignof(struct reactor), sizeof *reactor);
    *reactor = (struct reactor){
        .host = {host_write, host_offload, host_answer, host_send, host_tour},
        .crew = crew,
        .router = {.node = &crew->node, .core = core},
        .ringing = {on_bell},
    };
    enum status status = ring_open(&reactor->ring, front_buffer_count(front_memory), fault);
    if (status != STATUS_OK) {
        free(reactor);
        return status;
    }
    crew->reactors[core] = reactor;
    front_open(&reactor->front, &reactor->ring, &reactor->router, front_memory, &crew->connections);
    reactor->bell = eventfd(0, EFD_CLOEXEC);
    if (reactor->bell < 0)
        return FAIL(fault, STATUS_IO, "cannot make an eventfd: %m; raise the limit on open files");
    return STATUS_OK;
}

void reactor_take_guest(struct reactor *reactor, unsigned shard, struct guest *guest)
{
    reactor->router.guests[shard] = guest;
    guest->host = &reactor->host;
    guest->core = (uint16_t)reactor->router.core;
}

void reactor_close(struct reactor *reactor)
{
    ring_close(&reactor->ring);
    front_close(&reactor->front);
    close(reactor->bell);
    free(reactor);
}

static bool has_mail(struct reactor *reactor)
{
    return mailbox_has_mail(&reactor->requests) || mailbox_has_mail(&reactor->answers) ||
           mailbox_has_mail(&reactor->tasks);
}

static void read_mail(struct reactor *reactor)
{
    struct list mail = mailbox_collect(&reactor->tasks);
    for (struct task *task; (task = list_pop(&mail)) != NULL;) {
        if (task->cores_to_visit > 0) { // between two turns
            reactor->router.map = reactor->crew->node.charter->map;
            task->cores_to_visit--;
            go_on_with_tour(reactor->crew, task);
            continue;
        }
        reactor->offloaded -= task->offloaded;
        task->finish(task);
    }
    mail = mailbox_collect(&reactor->requests);
    for (struct request *request; (request = list_pop(&mail)) != NULL;)
        guest_deliver(reactor->router.guests[request->shard], request);
    mail = mailbox_collect(&reactor->answers);
    host_answer(&reactor->host, &mail);
}

static void send_mail(struct reactor *reactor)
{
    struct crew *crew = reactor->crew;
    for (unsigned core = 0; core < crew->node.core_count; core++) {
        struct reactor *to = crew->reactors[core];
        post(to, &to->requests, &reactor->router.outboxes[core]);
        post(to, &to->answers, &reactor->answers_out[core]);
    }
}

static bool has_offloads(const struct reactor *reactor)
{
    for (unsigned lane = 0; lane < LANE_COUNT; lane++)
        if (reactor->offloads[lane].first != NULL)
            return true;
    return false;
}

static void send_offloads(struct reactor *reactor)
{
    for (unsigned lane = 0; lane < LANE_COUNT; lane++)
        if (reactor->offloads[lane].first != NULL)
            helpers_submit(&reactor->crew->helpers[lane], &reactor->offloads[lane]);
}

// Returns whether the shards may stop: no core has a connection left.
static bool wind_down(struct reactor *reactor)
{
    struct crew *crew = reactor->crew;
    if (!atomic_load_explicit(&crew->stopping, memory_order_relaxed))
        return false;
    if (reactor->front.stop_by_us == 0) {
        front_stop(&reactor->front);
        if (reactor->listener != NULL)
            listener_stop(reactor->listener);
    }
    if (!reactor->drained && reactor->front.connections == NULL) {
        reactor->drained = true;
        if (atomic_fetch_sub(&crew->undrained, 1) == 1)
            for (unsigned core = 0; core < crew->node.core_count; core++)
                reactor_ring_bell(crew->reactors[core]);
    }
    return atomic_load(&crew->undrained) == 0;
}

// Returns when the next turn is due, if nothing happens before; `*stopped` says that none is.
static uint64_t turn(struct reactor *reactor, struct instant now, bool *stopped)
{
    const struct node *node = &reactor->crew->node;
    bool stopping = *stopped = wind_down(reactor);
    // Other cores can start on their requests while this one decides its own.
    send_mail(reactor);
    reactor->router.stirred = false;
    uint64_t due_us = NEVER;
    for (unsigned shard = reactor->router.core; shard <= node_steward(node);
         shard += node->core_count) {
        struct guest *guest = reactor->router.guests[shard];
        guest->stopping = stopping;
        due_us = min_u64(due_us, guest->turn(guest, now));
        *stopped &= guest->stopped;
    }
    due_us = min_u64(due_us, front_turn(&reactor->front));
    if (reactor->listener != NULL)
        due_us = min_u64(due_us, listener_turn(reactor->listener, now.monotonic_us));
    send_mail(reactor);
    *stopped &= reactor->front.connections == NULL;
    bool just_drained =
        reactor->front.stop_by_us != 0 && !reactor->drained && reactor->front.connections == NULL;
    return reactor->router.stirred || just_drained ? 0 : due_us;
}

static void await(struct reactor *reactor, uint64_t now_us, uint64_t due_us, uint64_t busy_us)
{
    if (has_offloads(reactor)) {
        ring_submit(&reactor->ring, 0); // first, since a helper that wakes may take this CPU
        send_offloads(reactor);
    }
    // Spinning would take the CPU from a helper that is working for this core.
    if (due_us <= now_us || (now_us - busy_us < SPIN_US && reactor->offloaded == 0)) {
        ring_submit(&reactor->ring, 0);
        if (due_us > now_us && io_uring_cq_ready(&reactor->ring.uring) == 0)
            (void)sched_yield(); // to the kernel's workers, or another reactor on this CPU
        return;
    }
    atomic_store(&reactor->asleep, true);
    ring_submit(&reactor->ring, has_mail(reactor) ? 0 : due_us == NEVER ? NEVER : due_us - now_us);
    atomic_store(&reactor->asleep, false);
}

void *reactor_run(void *argument)
{
    struct reactor *reactor = argument;
    pthread_setname_np(pthread_self(), "dibs-reactor");
    ring_enable(&reactor->ring);
    reactor->router.map = reactor->crew->node.charter->map;
    listen_for_bell(reactor);
    uint64_t busy_us = 0;
    for (bool stopped = false;;) {
        struct instant now = instant_now();
        reactor->front.now_us = reactor->front.sessions.now_us = now.monotonic_us;
        if (ring_reap(&reactor->ring) > 0 || has_mail(reactor))
            busy_us = now.monotonic_us;
        read_mail(reactor);
        uint64_t due_us = turn(reactor, now, &stopped);
        if (stopped)
            return NULL;
        await(reactor, now.monotonic_us, due_us, busy_us);
    }
}
