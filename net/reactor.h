// One core: a pinned thread that turns its ring, its mail, its shards and its connections.
#pragma once

#include "net/front.h"
#include "net/helpers.h"
#include "net/listener.h"
#include "net/mailbox.h"

// What a node's reactors share.
struct crew {
    struct node node;
    struct reactor *reactors[LIMIT_CORES];
    struct helpers helpers[LANE_COUNT];
    atomic_size_t connections;
    atomic_bool stopping;
    atomic_uint undrained; // the cores whose connections may still send requests
};

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): other threads get their own cache line
struct reactor {
    struct host host;
    struct crew *crew;
    struct listener *listener; // NULL on all cores but one
    struct ring ring;
    struct router router;
    struct front front;
    struct list answers_out[LIMIT_CORES]; // by core, newest first
    struct list offloads[LANE_COUNT];
    size_t offloaded; // and not back yet
    bool drained;
    struct operation ringing;
    uint64_t bell_count;

    // Other threads touch only these.
    _Alignas(64) struct mailbox requests;
    struct mailbox answers;
    struct mailbox tasks;
    atomic_bool asleep;
    int bell; // an eventfd
};

// On the main thread, before the reactor runs and after.
MUST_CHECK enum status reactor_open(struct crew *crew, unsigned core, size_t front_memory,
                                    struct fault *fault);
void reactor_take_guest(struct reactor *reactor, unsigned shard, struct guest *guest);
void reactor_close(struct reactor *reactor);

// The body of a reactor's thread. It returns once the crew is stopping and all is answered and
// durable.
void *reactor_run(void *argument);

// Any thread: has the task's home finish it.
void reactor_post(struct task *task);
// Any thread: has the reactor take a turn, whether it is asleep or about to be.
void reactor_ring_bell(struct reactor *reactor);

struct instant instant_now(void);
