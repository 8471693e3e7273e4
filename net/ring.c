#include "net/ring.h"

#include "core/memory.h"

#include <err.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SUBMISSIONS = 256,
    COMPLETIONS = 2048, // the kernel keeps any more until there is room
    BUFFER_GROUP = 0,
    LIGHT_WRITE = 4096,
    // In the low bits of user_data, whose pointers are aligned. With neither, it is an operation.
    TASK_WRITE = 1,
    TASK_SYNC = 2,
};

static size_t offered_size(const struct ring *ring)
{
    return ring->buffer_count * sizeof(struct io_uring_buf);
}

static enum status explain(int error, struct fault *fault)
{
    errno = error;
    if (error == EPERM || error == EACCES || error == ENOSYS)
        return FAIL(fault, STATUS_IO,
                    "io_uring is blocked (%s); in a container, allow it in the seccomp profile, "
                    "and check the sysctl kernel.io_uring_disabled",
                    strerrorname_np(error));
    return FAIL(fault, STATUS_IO, "cannot set up io_uring: %m; %s",
                error == EINVAL ? "dibs needs Linux 6.1 or later"
                                : "raise the limits on locked memory and open files");
}

static void put_back(struct ring *ring, unsigned id)
{
    io_uring_buf_ring_add(ring->offered, ring->buffers + id * RING_BUFFER_SIZE, RING_BUFFER_SIZE,
                          (unsigned short)id, io_uring_buf_ring_mask(ring->buffer_count),
                          ring->filled++);
}

enum status ring_open(struct ring *ring, unsigned buffer_count, struct fault *fault)
{
    struct io_uring_params settings = {
        .cq_entries = COMPLETIONS,
        .flags = IORING_SETUP_CQSIZE | IORING_SETUP_SUBMIT_ALL | IORING_SETUP_SINGLE_ISSUER |
                 IORING_SETUP_DEFER_TASKRUN | IORING_SETUP_TASKRUN_FLAG | IORING_SETUP_R_DISABLED,
    };
    *ring = (struct ring){.buffer_count = buffer_count};
    int result = io_uring_queue_init_params(SUBMISSIONS, &ring->uring, &settings);
    if (result < 0)
        return explain(-result, fault);

    ring->offered = allocate_pages(offered_size(ring));
    ring->buffers = allocate_pages(buffer_count * RING_BUFFER_SIZE);
    struct io_uring_buf_reg registration = {
        .ring_addr = (uintptr_t)ring->offered, .ring_entries = buffer_count, .bgid = BUFFER_GROUP};
    result = io_uring_register_buf_ring(&ring->uring, &registration, 0);
    if (result < 0) {
        ring_close(ring);
        return explain(-result, fault);
    }
    for (unsigned id = 0; id < buffer_count; id++)
        put_back(ring, id);
    ring_offer_buffers(ring);
    return STATUS_OK;
}

// A signal, a time-out and a passing shortage are for the next turn to get over.
static void check(int result)
{
    if (result >= 0 || result == -EINTR || result == -ETIME || result == -EBUSY ||
        result == -EAGAIN)
        return;
    errno = -result;
    warn("io_uring has failed");
    _exit(EXIT_FAILURE);
}

void ring_enable(struct ring *ring)
{
    check(io_uring_register((unsigned)ring->uring.ring_fd, IORING_REGISTER_ENABLE_RINGS, NULL, 0));
    // The kernel's workers, which run syncs, would otherwise use any CPU.
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0)
        (void)io_uring_register_iowq_aff(&ring->uring, sizeof cpus, &cpus);
}

void ring_close(struct ring *ring)
{
    io_uring_queue_exit(&ring->uring);
    free_pages(ring->buffers, ring->buffer_count * RING_BUFFER_SIZE);
    free_pages(ring->offered, offered_size(ring));
}

struct io_uring_sqe *ring_entry(struct ring *ring)
{
    struct io_uring_sqe *entry;
    while ((entry = io_uring_get_sqe(&ring->uring)) == NULL)
        check(io_uring_submit(&ring->uring));
    return entry;
}

void ring_tie(struct io_uring_sqe *entry, struct operation *operation)
{
    io_uring_sqe_set_data(entry, operation);
}

// A write with RWF_DSYNC is the quickest way to a durable block. But its flush is started by a
// kernel worker on whichever CPU takes the disk's interrupts, and waits its turn if that one is
// busy. A linked sync runs on this CPU, and under load ends in half the time.
void ring_write(struct ring *ring, int file, struct text bytes, uint64_t offset, struct task *task)
{
    while (io_uring_sq_space_left(&ring->uring) < 2) // a link cannot span two submissions
        check(io_uring_submit(&ring->uring));
    struct io_uring_sqe *entry = ring_entry(ring);
    io_uring_prep_write(entry, file, bytes.bytes, (unsigned)bytes.length, offset);
    io_uring_sqe_set_data(entry, (char *)task + TASK_WRITE);
    if (bytes.length <= LIGHT_WRITE) {
        entry->rw_flags = RWF_DSYNC;
        return;
    }
    // Exactly one of the two reports: the write if it fails or falls short, or else the sync.
    entry->flags |= IOSQE_IO_LINK | IOSQE_CQE_SKIP_SUCCESS;
    entry = ring_entry(ring);
    io_uring_prep_fsync(entry, file, IORING_FSYNC_DATASYNC);
    io_uring_sqe_set_data(entry, (char *)task + TASK_SYNC);
    task->result = (int)bytes.length;
}

// Not multishot: a connection that may not send more is simply not asked again.
void ring_receive(struct ring *ring, int socket, struct operation *operation)
{
    struct io_uring_sqe *entry = ring_entry(ring);
    io_uring_prep_recv(entry, socket, NULL, RING_BUFFER_SIZE, 0);
    entry->flags |= IOSQE_BUFFER_SELECT;
    entry->ioprio |= IORING_RECVSEND_POLL_FIRST;
    entry->buf_group = BUFFER_GROUP;
    ring_tie(entry, operation);
}

struct text ring_received(struct ring *ring, int result, unsigned flags)
{
    if (!(flags & IORING_CQE_F_BUFFER))
        return TEXT("");
    unsigned id = flags >> IORING_CQE_BUFFER_SHIFT;
    put_back(ring, id);
    return (struct text){ring->buffers + id * RING_BUFFER_SIZE, result < 0 ? 0 : (size_t)result};
}

void ring_offer_buffers(struct ring *ring)
{
    io_uring_buf_ring_advance(ring->offered, ring->filled);
    ring->filled = 0;
}

void ring_submit(struct ring *ring, uint64_t wait_us)
{
    if (wait_us == 0) {
        // With DEFER_TASKRUN, nothing ends until the kernel is asked for events.
        check(io_uring_submit_and_get_events(&ring->uring));
        return;
    }
    struct io_uring_cqe *first;
    struct __kernel_timespec wait = {(long long)(wait_us / US_PER_S),
                                     (long long)(wait_us % US_PER_S * 1000)};
    check(io_uring_submit_and_wait_timeout(&ring->uring, &first, 1, wait_us == NEVER ? NULL : &wait,
                                           NULL));
}

unsigned ring_reap(struct ring *ring)
{
    unsigned head;
    unsigned count = 0;
    struct io_uring_cqe *end;
    io_uring_for_each_cqe(&ring->uring, head, end)
    {
        char *data = io_uring_cqe_get_data(end);
        size_t kind = end->user_data & (TASK_WRITE | TASK_SYNC);
        if (kind != 0) {
            struct task *task = (struct task *)(void *)(data - kind);
            if (kind == TASK_WRITE || end->res != 0)
                task->result = end->res;
            task->finish(task);
        } else if (data != NULL) {
            struct operation *operation = (struct operation *)(void *)data;
            operation->ended(operation, end->res, end->flags);
        }
        count++;
    }
    io_uring_cq_advance(&ring->uring, count);
    return count;
}
