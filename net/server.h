// A node's listener, reactors and helpers, from start to stop. On the main thread.
#pragma once

#include "net/reactor.h"

// What one connection takes while it is idle.
#define SERVER_CONNECTION_SIZE round_up(sizeof(struct connection), 64)

struct server_settings {
    const char *listen;
    const unsigned *cpus; // one for each core
    size_t front_memory;  // of each core
    size_t most_connections;
};

struct server {
    struct server_settings settings;
    struct crew crew;
    struct listener listener;
    pthread_t threads[LIMIT_CORES];
    unsigned thread_count;
};

// Takes the port and makes the rings, so that what can fail does so before the store is recovered.
// Call server_close whatever this returns.
MUST_CHECK enum status server_open(struct server *server, struct node node,
                                   struct server_settings settings, struct fault *fault);

// Starts the threads. The node has its guests by now. If it fails, the process must end at once.
MUST_CHECK enum status server_start(struct server *server, struct fault *fault);

// Answers what is in flight, and ends the threads.
void server_close(struct server *server);
