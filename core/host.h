// What a shard and the core that runs it know of each other. The daemon's host is a reactor; a
// test's may be anything. Every call is made on the core's own thread.
#pragma once

#include "core/clock.h"
#include "core/request.h"

struct host;

// Work that leaves the core, and comes back to it.
struct task {
    struct link link;
    void (*run)(struct task *task);    // on a helper thread
    void (*finish)(struct task *task); // back on the core
    struct host *home;                 // set by the host
    bool offloaded;                    // likewise
    unsigned cores_to_visit;           // likewise
    int result;                        // of a write: the bytes written, or a negated errno
};

enum lane {
    LANE_READ,  // short, and somebody is waiting
    LANE_CHORE, // long
    LANE_JOB,   // as long as a backup, and one at a time
    LANE_COUNT,
};

struct host {
    // Starts a write. The task finishes when it is durable, or has failed.
    void (*write)(struct host *host, int file, const void *bytes, size_t length, uint64_t offset,
                  struct task *task);
    void (*offload)(struct host *host, enum lane lane, struct task *task);
    // Returns answered requests to their origins, and empties the list.
    void (*answer)(struct host *host, struct list *requests);
    // Sends a request to a shard. Its answer still goes to its origin.
    void (*send)(struct host *host, struct request *request, unsigned shard);
    // Finishes the task once every core has let go of what it saw of the charter until now.
    void (*tour)(struct host *host, struct task *task);
};

// A shard, as its core sees it.
struct guest {
    struct host *host;
    uint16_t core;               // set by the host
    struct list inbox;           // of requests
    struct list urgent;          // likewise
    bool stopping;               // set by the host, once no more requests will come
    bool stopped;                // set by the guest, once nothing of it is under way
    _Atomic bool out_of_service; // any thread may look
    _Atomic bool reload_wanted;  // of the steward; any thread may set it
    // Does what can be done now. The host calls it again after each request or finished task, and
    // at the monotonic time that it returns, which may be NEVER.
    uint64_t (*turn)(struct guest *guest, struct instant now);
};

static inline void guest_deliver(struct guest *guest, struct request *request)
{
    list_push(request->phase >= PHASE_SYNC ? &guest->urgent : &guest->inbox, &request->link);
}
