#include "bench/load/loop.h"

#include "bench/load/window.h"

#include <errno.h>
#include <inttypes.h>
#include <liburing.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

// At most one send and one receive are in flight on it, so the ring always has room.
struct connection {
    int socket;
    bool sending;
    bool receiving;
    struct window window;
};

struct loop {
    const struct plan *plan;
    struct tally *tally;
    struct io_uring ring;
    struct connection *connections;
    size_t opened;
    uint64_t asked;
    uint64_t start_ns;
    // With a rate: the connection whose turn it is, and when no reply was last awaited.
    size_t next;
    uint64_t idle_ns;
};

static uint64_t elapsed_ns(const struct loop *loop)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec - loop->start_ns;
}

// Returns a socket, or -1 with errno set.
static int connect_to(const struct addrinfo *address, uint64_t timeout_s)
{
    const int on = 1;
    const struct timeval timeout = {.tv_sec = (time_t)timeout_s};
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return -1;
    if (setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) == 0 &&
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0 &&
        connect(fd, address->ai_addr, address->ai_addrlen) == 0)
        return fd;
    int cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
    close(fd);
    errno = cause;
    return -1;
}

static enum status open_connection(struct loop *loop, struct fault *fault)
{
    int fd = -1;
    for (const struct addrinfo *next = loop->plan->server; next && fd < 0; next = next->ai_next)
        fd = connect_to(next, loop->plan->timeout_s);
    if (fd < 0)
        return FAIL(fault, STATUS_IO, "cannot open connection %zu: %m; %s", loop->opened + 1,
                    errno == EMFILE ? "raise ulimit -n" : "is a server running at --server?");
    struct connection *connection = &loop->connections[loop->opened++];
    connection->socket = fd;
    if (!window_open(&connection->window, loop->plan))
        return FAIL(fault, STATUS_IO, "no memory for buffers; lower --connections or --depth");
    return STATUS_OK;
}

// A completion's user data is its connection's index, then one bit that is set for a send.
static struct io_uring_sqe *next_entry(struct loop *loop, size_t index, bool is_send)
{
    struct io_uring_sqe *entry = io_uring_get_sqe(&loop->ring);
    io_uring_sqe_set_data64(entry, index << 1 | is_send);
    return entry;
}

// How many requests may have been sent by now.
static uint64_t allowed(const struct plan *plan, uint64_t now_ns)
{
    if (plan->rate == 0)
        return now_ns < plan->seconds * NS_PER_S ? plan->count : 0;
    uint64_t due = now_ns / NS_PER_S * plan->rate + now_ns % NS_PER_S * plan->rate / NS_PER_S + 1;
    return min_u64(due, plan->count);
}

static void keep_busy(struct loop *loop, size_t index)
{
    struct connection *connection = &loop->connections[index];
    struct window *window = &connection->window;
    if (!connection->sending && window->waiting < loop->plan->depth) {
        uint64_t now_ns = elapsed_ns(loop);
        size_t length = window_fill(window, &loop->asked, allowed(loop->plan, now_ns), now_ns);
        connection->sending = length > 0;
        if (connection->sending)
            io_uring_prep_send(next_entry(loop, index, true), connection->socket, window->output,
                               length, MSG_WAITALL | MSG_NOSIGNAL);
    }
    if (!connection->receiving && window->waiting > 0) {
        struct io_uring_sqe *entry = next_entry(loop, index, false);
        io_uring_prep_recv(entry, connection->socket, window->input + window->input_length,
                           window->input_size - window->input_length, 0);
        entry->ioprio = IORING_RECVSEND_POLL_FIRST; // the reply is seldom there yet
        connection->receiving = true;
    }
}

static enum status complete(struct loop *loop, uint64_t user_data, int result, struct fault *fault)
{
    struct connection *connection = &loop->connections[user_data >> 1];
    if (result <= 0)
        return FAIL(fault, STATUS_IO, "lost a connection (%s); see the server's log and --protocol",
                    result == 0 ? "closed by the server" : strerrordesc_np(-result));
    if (user_data & 1) {
        connection->sending = false;
    } else {
        connection->receiving = false;
        TRY(window_receive(&connection->window, (size_t)result, elapsed_ns(loop), loop->tally,
                           fault));
    }
    keep_busy(loop, user_data >> 1);
    return STATUS_OK;
}

static int wait_for_one(struct loop *loop, struct io_uring_cqe **done)
{
    struct __kernel_timespec timeout = {.tv_sec = (long long)loop->plan->timeout_s};
    return io_uring_submit_and_wait_timeout(&loop->ring, done, 1, &timeout, NULL);
}

// Keeps to the timetable by spinning, since a timer's lateness would count as latency.
static int look_for_one(struct loop *loop, struct io_uring_cqe **done)
{
    keep_busy(loop, loop->next);
    loop->next = loop->next + 1 < loop->opened ? loop->next + 1 : 0;
    int result = io_uring_submit_and_get_events(&loop->ring);
    if (result < 0 || io_uring_peek_cqe(&loop->ring, done) == 0)
        return result;
    uint64_t now_ns = elapsed_ns(loop);
    if (loop->tally->replies == loop->asked)
        loop->idle_ns = now_ns;
    uint64_t silence_ns = now_ns - max_u64(loop->idle_ns, loop->tally->elapsed_ns);
    return silence_ns > loop->plan->timeout_s * NS_PER_S ? -ETIME : 0;
}

// Submits, and takes one completion. Submitting at each keeps the server fed while the replies of
// other connections are checked.
static enum status turn(struct loop *loop, struct fault *fault)
{
    struct io_uring_cqe *done = NULL;
    int result = loop->plan->rate == 0 ? wait_for_one(loop, &done) : look_for_one(loop, &done);
    if (result == -ETIME)
        return FAIL(fault, STATUS_IO, "no reply for %" PRIu64 " s; see --protocol and --timeout",
                    loop->plan->timeout_s);
    if (result < 0 && result != -EINTR)
        return FAIL(fault, STATUS_IO, "io_uring failed: %s", strerrordesc_np(-result));
    if (!done)
        return STATUS_OK;
    enum status status = complete(loop, done->user_data, done->res, fault);
    io_uring_cqe_seen(&loop->ring, done);
    return status;
}

static bool is_finished(const struct loop *loop)
{
    const struct plan *plan = loop->plan;
    return loop->tally->replies == loop->asked &&
           (loop->asked == plan->count || allowed(plan, elapsed_ns(loop)) == 0);
}

static enum status drive(struct loop *loop, struct fault *fault)
{
    loop->connections = calloc(loop->plan->connections, sizeof *loop->connections);
    if (!loop->connections)
        return FAIL(fault, STATUS_IO, "no memory; lower --connections");
    while (loop->opened < loop->plan->connections)
        TRY(open_connection(loop, fault));
    loop->start_ns = elapsed_ns(loop);
    for (size_t i = 0; i < loop->opened; i++)
        keep_busy(loop, i);
    while (!is_finished(loop))
        TRY(turn(loop, fault));
    return STATUS_OK;
}

enum status loop_run(const struct plan *plan, struct tally *tally, struct fault *fault)
{
    struct loop loop = {.plan = plan, .tally = tally};
    int result = io_uring_queue_init(2 * (unsigned)plan->connections, &loop.ring,
                                     IORING_SETUP_SINGLE_ISSUER | IORING_SETUP_DEFER_TASKRUN);
    if (result < 0)
        return FAIL(fault, STATUS_IO,
                    "cannot use io_uring (%s); it needs Linux 6.1, and in a container a seccomp "
                    "profile that allows it",
                    strerrordesc_np(-result));
    enum status status = drive(&loop, fault);
    io_uring_queue_exit(&loop.ring);
    for (size_t i = 0; i < loop.opened; i++) {
        close(loop.connections[i].socket);
        window_close(&loop.connections[i].window);
    }
    free(loop.connections);
    return status;
}
