#include "net/listener.h"

#include "core/address.h"
#include "net/reactor.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <sys/stat.h>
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
    struct entry_terms terms;
};

static enum status resolve(const char *flag, const char *address, struct addrinfo **found,
                           struct fault *fault)
{
    struct address parts;
    if (!address_parse(&parts, address))
        return FAIL(fault, STATUS_ERR, "%s needs HOST:PORT, such as 127.0.0.1:7420", flag);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int error = getaddrinfo(parts.host, parts.port, &hints, found);
    if (error != 0)
        return FAIL(fault, STATUS_ERR, "cannot listen on %s: %s; use 127.0.0.1", address,
                    gai_strerror(error));
    return STATUS_OK;
}

// Whether a Unix socket is what a killed process has left behind.
static bool is_abandoned(const struct sockaddr_un *address)
{
    struct stat file;
    if (lstat(address->sun_path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return false;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    bool refused = connect(probe, (const struct sockaddr *)address, sizeof *address) != 0 &&
                   errno == ECONNREFUSED;
    close(probe);
    return refused;
}

// The kernel closes a killed daemon's ring, and with it the port, a moment after the process ends.
static bool bind_patiently(int socket, const struct sockaddr *address, socklen_t length)
{
    const struct sockaddr_un *local = (const void *)address;
    for (unsigned tries = 1;; tries++) {
        if (bind(socket, address, length) == 0)
            return true;
        if (errno != EADDRINUSE || tries == BIND_TRIES)
            return false;
        if (address->sa_family == AF_UNIX && is_abandoned(local))
            (void)unlink(local->sun_path);
        else
            usleep(BIND_PAUSE_US);
    }
}

// A Unix socket refuses these, and needs neither.
static void tune(int socket)
{
    int on = 1;
    (void)setsockopt(socket, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    (void)setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
}

static void name_door(struct door *door, const struct sockaddr *bound, socklen_t length)
{
    if (bound->sa_family == AF_UNIX) {
        const struct sockaddr_un *local = (const void *)bound;
        (void)snprintf(door->address, sizeof door->address, "unix:%.*s",
                       (int)sizeof local->sun_path, local->sun_path);
        return;
    }
    char host[INET6_ADDRSTRLEN] = "";
    char port[sizeof "65535"] = "";
    (void)getnameinfo(bound, length, host, sizeof host, port, sizeof port,
                      NI_NUMERICHOST | NI_NUMERICSERV);
    (void)snprintf(door->address, sizeof door->address,
                   bound->sa_family == AF_INET6 ? "[%s]:%s" : "%s:%s", host, port);
}

// Goes by what the socket is bound to, however it came.
static enum status set_terms(struct door *door, struct fault *fault)
{
    struct protection protection = door->listener->protection;
    struct sockaddr_storage storage = {0};
    struct sockaddr *bound = (struct sockaddr *)&storage;
    socklen_t length = sizeof storage;
    if (getsockname(door->socket, bound, &length) != 0)
        return FAIL(fault, STATUS_IO, "cannot tell a listening socket's address: %m");
    name_door(door, bound, length);
    door->is_local = exposure_is_local(bound);
    if (!door->is_local)
        door->terms =
            (struct entry_terms){!protection.insecure_no_tokens, !protection.insecure_no_tls};
    return exposure_check(bound, door->address, protection, fault);
}

static void arrive(struct task *task)
{
    struct arrival *arrival = CONTAINER_OF(task, struct arrival, task);
    front_adopt(&CONTAINER_OF(task->home, struct reactor, host)->front, arrival->socket,
                arrival->terms);
    free(arrival);
}

static void deal_out(struct door *door, int socket)
{
    static const char refusal[] = "-TRYAGAIN there are too many connections\r\n";
    struct listener *listener = door->listener;
    struct crew *crew = listener->crew;
    if (listener->stopped || atomic_load(&crew->connections) >= listener->most_connections) {
        if (!listener->stopped)
            (void)send(socket, refusal, strlen(refusal), MSG_DONTWAIT | MSG_NOSIGNAL);
        close(socket);
        return;
    }
    if (door->inherited) // it may have come before this process did
        tune(socket);
    atomic_fetch_add(&crew->connections, 1);
    struct reactor *reactor = crew->reactors[listener->next_core++ % crew->node.core_count];
    struct arrival *arrival = allocate(sizeof *arrival);
    *arrival = (struct arrival){{.finish = arrive, .home = &reactor->host}, socket, door->terms};
    reactor_post(&arrival->task);
}

static void on_accept(struct operation *operation, int result, unsigned flags)
{
    struct door *door = CONTAINER_OF(operation, struct door, accept);
    if (result >= 0)
        deal_out(door, result);
    // A multishot accept ends on an error, such as having no descriptor left, or a full queue.
    if (!(flags & IORING_CQE_F_MORE) && !door->listener->stopped)
        door->accept_at_us = result < 0 ? door->listener->now_us + ACCEPT_PAUSE_US : 0;
}

static enum status add_door(struct listener *listener, int socket, struct door **door,
                            struct fault *fault)
{
    if (socket < 0)
        return FAIL(fault, STATUS_IO, "cannot make a socket to listen on: %m");
    if (listener->door_count == LISTENER_DOORS_MOST)
        return FAIL(fault, STATUS_ERR, "dibsd listens on at most %d sockets", LISTENER_DOORS_MOST);
    *door = &listener->doors[listener->door_count++];
    **door = (struct door){.listener = listener, .socket = socket, .accept = {on_accept}};
    listener->address = listener->doors[0].address;
    return STATUS_OK;
}

static enum status listen_on(struct listener *listener, const char *name,
                             const struct addrinfo *address, struct fault *fault)
{
    struct door *door;
    int on = 1;
    TRY(exposure_check(address->ai_addr, name, listener->protection, fault));
    TRY(add_door(listener, socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), &door,
                 fault));
    tune(door->socket); // accepted sockets inherit the options
    if (setsockopt(door->socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
        !bind_patiently(door->socket, address->ai_addr, address->ai_addrlen) ||
        listen(door->socket, SOMAXCONN) != 0)
        return FAIL(fault, STATUS_IO, "cannot listen on %s: %m; %schoose another with %s", name,
                    errno == EADDRINUSE ? "stop what has the port, or " : "", listener->flag);
    return set_terms(door, fault);
}

enum status listener_add_tcp(struct listener *listener, const char *address, struct fault *fault)
{
    struct addrinfo *found;
    TRY(resolve(listener->flag, address, &found, fault));
    enum status status = listen_on(listener, address, found, fault);
    freeaddrinfo(found);
    return status;
}

enum status listener_add_unix(struct listener *listener, const char *path, struct fault *fault)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(path) - 1 >= sizeof address.sun_path - 1)
        return FAIL(fault, STATUS_ERR, "--unix needs a path of 1 to %zu bytes",
                    sizeof address.sun_path - 1);
    text_copy(address.sun_path, text_of(path));
    struct door *door;
    TRY(add_door(listener, socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), &door, fault));
    if (bind_patiently(door->socket, (struct sockaddr *)&address, sizeof address))
        door->path = path;
    // Nobody can connect before it listens, and by then only its user and group may.
    if (door->path == NULL || chmod(path, S_IRUSR | S_IWUSR | S_IRGRP | S_IWGRP) != 0 ||
        listen(door->socket, SOMAXCONN) != 0)
        return FAIL(fault, STATUS_IO, "cannot listen on %s: %m; choose another with --unix", path);
    return set_terms(door, fault);
}

static int option_of(int socket, int option)
{
    int value = 0;
    (void)getsockopt(socket, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
    return value;
}

enum status listener_add_inherited(struct listener *listener, int socket, struct fault *fault)
{
    if (option_of(socket, SO_TYPE) != SOCK_STREAM || !option_of(socket, SO_ACCEPTCONN))
        return FAIL(fault, STATUS_ERR,
                    "descriptor %d is not a listening stream socket; use ListenStream= and "
                    "Accept=no",
                    socket);
    struct door *door;
    TRY(add_door(listener, socket, &door, fault));
    door->inherited = true;
    (void)fcntl(socket, F_SETFD, FD_CLOEXEC);
    return set_terms(door, fault);
}

// While the socket still listens, or the path might be a successor's by now.
static void remove_path(struct door *door)
{
    if (door->path != NULL)
        (void)unlink(door->path);
    door->path = NULL;
}

void listener_close(struct listener *listener)
{
    while (listener->door_count > 0) {
        struct door *door = &listener->doors[--listener->door_count];
        remove_path(door);
        close(door->socket);
    }
}

uint64_t listener_turn(struct listener *listener, uint64_t now_us)
{
    uint64_t due_us = NEVER;
    listener->now_us = now_us;
    for (struct door *door = listener->doors; door < listener->doors + listener->door_count;
         door++) {
        if (now_us >= door->accept_at_us) {
            struct io_uring_sqe *entry = ring_entry(listener->ring);
            io_uring_prep_multishot_accept(entry, door->socket, NULL, NULL, SOCK_CLOEXEC);
            ring_tie(entry, &door->accept);
            door->accept_at_us = NEVER;
        }
        due_us = min_u64(due_us, door->accept_at_us);
    }
    return due_us;
}

void listener_stop(struct listener *listener)
{
    listener->stopped = true;
    for (struct door *door = listener->doors; door < listener->doors + listener->door_count;
         door++) {
        door->accept_at_us = NEVER;
        struct io_uring_sqe *entry = ring_entry(listener->ring);
        io_uring_prep_cancel(entry, &door->accept, 0);
        ring_tie(entry, NULL);
        remove_path(door);
        // This refuses newcomers. On an inherited socket they queue for the next process.
        if (!door->inherited)
            (void)shutdown(door->socket, SHUT_RDWR);
    }
}
