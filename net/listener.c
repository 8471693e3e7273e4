#include "net/listener.h"

#include "core/address.h"
#include "net/reactor.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

#define ACCEPT_PAUSE_US (100 * US_PER_MS)

enum {
    BIND_TRIES = 200,
    BIND_PAUSE_US = 5000,
};

// A connection on its way to the core that will serve it.
struct arrival {
    struct task task;
    int socket;
};

static enum status resolve(const char *address, struct addrinfo **found, struct fault *fault)
{
    struct address parts;
    if (!address_parse(&parts, address))
        return FAIL(fault, STATUS_ERR, "--listen needs HOST:PORT, such as 127.0.0.1:7420");
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int error = getaddrinfo(parts.host, parts.port, &hints, found);
    if (error != 0)
        return FAIL(fault, STATUS_ERR, "cannot listen on %s: %s; use 127.0.0.1", address,
                    gai_strerror(error));
    return STATUS_OK;
}

static bool is_loopback(const struct addrinfo *address)
{
    const void *raw = address->ai_addr;
    if (address->ai_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)raw)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)raw)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
           IN_LOOPBACKNET;
}

// The kernel closes a killed daemon's ring, and with it the port, a moment after the process ends.
static bool bind_patiently(int socket, const struct addrinfo *address)
{
    for (unsigned tries = 1;; tries++) {
        if (bind(socket, address->ai_addr, address->ai_addrlen) == 0)
            return true;
        if (errno != EADDRINUSE || tries == BIND_TRIES)
            return false;
        usleep(BIND_PAUSE_US);
    }
}

static enum status listen_on(struct listener *listener, const char *name,
                             const struct addrinfo *address, struct fault *fault)
{
    if (!is_loopback(address))
        return FAIL(fault, STATUS_ERR,
                    "%s is beyond loopback, where anyone could take or release names, since dibs "
                    "has no tokens or TLS; listen on 127.0.0.1",
                    name);
    int on = 1;
    int listening = listener->socket = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct sockaddr_storage bound;
    socklen_t length = sizeof bound;
    // Accepted sockets inherit the options.
    if (listening < 0 || setsockopt(listening, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        setsockopt(listening, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on) != 0 ||
        setsockopt(listening, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        !bind_patiently(listening, address) || listen(listening, SOMAXCONN) != 0 ||
        getsockname(listening, (struct sockaddr *)&bound, &length) != 0)
        return FAIL(fault, STATUS_IO, "cannot listen on %s: %m; %schoose another with --listen",
                    name, errno == EADDRINUSE ? "stop what has the port, or " : "");

    char host[INET6_ADDRSTRLEN] = "";
    char port[sizeof "65535"] = "";
    (void)getnameinfo((struct sockaddr *)&bound, length, host, sizeof host, port, sizeof port,
                      NI_NUMERICHOST | NI_NUMERICSERV);
    (void)snprintf(listener->address, sizeof listener->address,
                   address->ai_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
    return STATUS_OK;
}

static void arrive(struct task *task)
{
    struct arrival *arrival = CONTAINER_OF(task, struct arrival, task);
    front_adopt(&CONTAINER_OF(task->home, struct reactor, host)->front, arrival->socket);
    free(arrival);
}

static void deal_out(struct listener *listener, int socket)
{
    static const char refusal[] = "-TRYAGAIN there are too many connections\r\n";
    struct crew *crew = listener->crew;
    if (listener->stopped || atomic_load(&crew->connections) >= listener->most_connections) {
        if (!listener->stopped)
            (void)send(socket, refusal, strlen(refusal), MSG_DONTWAIT | MSG_NOSIGNAL);
        close(socket);
        return;
    }
    atomic_fetch_add(&crew->connections, 1);
    struct reactor *reactor = crew->reactors[listener->next_core++ % crew->node.core_count];
    struct arrival *arrival = allocate(sizeof *arrival);
    *arrival = (struct arrival){{.finish = arrive, .home = &reactor->host}, socket};
    reactor_post(&arrival->task);
}

static void on_accept(struct operation *operation, int result, unsigned flags)
{
    struct listener *listener = CONTAINER_OF(operation, struct listener, accept);
    if (result >= 0)
        deal_out(listener, result);
    // A multishot accept ends on an error, such as having no descriptor left, or a full queue.
    if (!(flags & IORING_CQE_F_MORE) && !listener->stopped)
        listener->accept_at_us = result < 0 ? listener->now_us + ACCEPT_PAUSE_US : 0;
}

enum status listener_open(struct listener *listener, const char *address, struct fault *fault)
{
    *listener = (struct listener){.socket = -1, .accept = {on_accept}};
    struct addrinfo *found;
    TRY(resolve(address, &found, fault));
    enum status status = listen_on(listener, address, found, fault);
    freeaddrinfo(found);
    return status;
}

void listener_close(struct listener *listener)
{
    if (listener->socket >= 0)
        close(listener->socket);
    listener->socket = -1;
}

uint64_t listener_turn(struct listener *listener, uint64_t now_us)
{
    listener->now_us = now_us;
    if (now_us >= listener->accept_at_us) {
        struct io_uring_sqe *entry = ring_entry(listener->ring);
        io_uring_prep_multishot_accept(entry, listener->socket, NULL, NULL, SOCK_CLOEXEC);
        ring_tie(entry, &listener->accept);
        listener->accept_at_us = NEVER;
    }
    return listener->accept_at_us;
}

void listener_stop(struct listener *listener)
{
    listener->stopped = true;
    listener->accept_at_us = NEVER;
    (void)shutdown(listener->socket, SHUT_RDWR); // refuses newcomers, and ends the accept
}
