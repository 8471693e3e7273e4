// The listening sockets. One core accepts, and deals the connections out to all in turn.
#pragma once

#include "net/exposure.h"
#include "net/ring.h"

#include <sys/un.h>

struct crew;

enum {
    LISTENER_DOORS_MOST = 16,
    LISTENER_ADDRESS_SIZE = sizeof "unix:" + sizeof(struct sockaddr_un),
};

// What a socket asks of those who come in by it.
struct entry_terms {
    bool needs_token; // even while there are none
    bool needs_tls;
};

// One listening socket.
struct door {
    struct listener *listener;
    int socket;
    char address[LISTENER_ADDRESS_SIZE]; // as bound, with the real port
    const char *path;                    // of a Unix socket that is to be removed
    bool inherited;
    bool is_local;
    struct entry_terms terms;
    struct operation accept;
    uint64_t accept_at_us; // NEVER while an accept is in flight, and once it has stopped
};

struct listener {
    struct crew *crew;
    struct ring *ring; // of the core that accepts
    const char *flag;  // that gives its TCP address, for messages
    struct protection protection;
    struct door doors[LISTENER_DOORS_MOST];
    unsigned door_count;
    const char *address; // the first door's
    size_t most_connections;
    unsigned next_core;
    uint64_t now_us;
    bool stopped;
};

// On the main thread, once `flag` and `protection` are set. Each adds a door. `address` is
// HOST:PORT.
MUST_CHECK enum status listener_add_tcp(struct listener *listener, const char *address,
                                        struct fault *fault);
MUST_CHECK enum status listener_add_unix(struct listener *listener, const char *path,
                                         struct fault *fault);
MUST_CHECK enum status listener_add_inherited(struct listener *listener, int socket,
                                              struct fault *fault);
void listener_close(struct listener *listener);

// On the accepting core. Returns when it next has to run.
uint64_t listener_turn(struct listener *listener, uint64_t now_us);
void listener_stop(struct listener *listener);
