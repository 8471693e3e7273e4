// One core's io_uring, with the buffers that it receives into. It uses nothing newer than Linux
// 6.1. It is opened on any thread, and after ring_enable belongs to that thread alone.
#pragma once

#include "core/host.h"
#include "core/status.h"
#include "core/text.h"

#include <liburing.h>

#define RING_BUFFER_SIZE (32 * KIB)

// An operation in flight. It lives in whatever the operation is for.
struct operation {
    void (*ended)(struct operation *operation, int result, unsigned flags);
};

struct ring {
    struct io_uring uring;
    struct io_uring_buf_ring *offered;
    char *buffers;
    unsigned buffer_count; // a power of two
    int filled;            // buffers that have been read, and are not on offer again yet
};

MUST_CHECK enum status ring_open(struct ring *ring, unsigned buffer_count, struct fault *fault);
void ring_enable(struct ring *ring);
void ring_close(struct ring *ring);

// The caller prepares the entry and then calls ring_tie. A NULL operation's end is ignored.
struct io_uring_sqe *ring_entry(struct ring *ring);
void ring_tie(struct io_uring_sqe *entry, struct operation *operation);

void ring_write(struct ring *ring, int file, struct text bytes, uint64_t offset, struct task *task);
void ring_receive(struct ring *ring, int socket, struct operation *operation);

// What an ended receive brought. It lasts until ring_offer_buffers.
struct text ring_received(struct ring *ring, int result, unsigned flags);
void ring_offer_buffers(struct ring *ring);

// Submits what is queued, and waits up to `wait_us` (which may be 0, or NEVER) for an end.
void ring_submit(struct ring *ring, uint64_t wait_us);

// Tells each operation that has ended, and returns their number.
unsigned ring_reap(struct ring *ring);
