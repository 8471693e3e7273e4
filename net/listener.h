// The listening socket. One core accepts, and deals the connections out to all in turn.
#pragma once

#include "net/ring.h"

struct crew;

struct listener {
    struct crew *crew;
    struct ring *ring; // of the core that accepts
    int socket;
    char address[64]; // as bound, with the real port
    size_t most_connections;
    unsigned next_core;
    struct operation accept;
    uint64_t accept_at_us; // NEVER while an accept is in flight, and once it has stopped
    uint64_t now_us;
    bool stopped;
};

// On the main thread. `address` is HOST:PORT, and must be on loopback.
MUST_CHECK enum status listener_open(struct listener *listener, const char *address,
                                     struct fault *fault);
void listener_close(struct listener *listener);

// On the accepting core. Returns when it next has to run.
uint64_t listener_turn(struct listener *listener, uint64_t now_us);
void listener_stop(struct listener *listener);
