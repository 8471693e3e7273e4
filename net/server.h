// A node's listener, reactors and helpers, from start to stop. On the main thread.
#pragma once

#include "net/reactor.h"

// What one connection takes while it is idle.
#define SERVER_CONNECTION_SIZE round_up(sizeof(struct connection), 64)

struct server_settings {
    const char *listen;    // HOST:PORT, or NULL
    const char *unix_path; // or NULL
    const int *inherited;  // sockets that listen already, TCP or Unix
    unsigned inherited_count;
    const char *tls_cert; // PEM files; both or neither
    const char *tls_key;
    size_t tls_memory; // of the whole node
    bool insecure_no_tls;
    bool insecure_no_tokens;
    const unsigned *cpus; // one for each core
    size_t front_memory;  // of each core
    size_t most_connections;
};

struct server {
    struct server_settings settings;
    struct crew crew;
    struct listener listener;
    struct tls_identity tls; // if the settings have a certificate
    pthread_t threads[LIMIT_CORES];
    unsigned thread_count;
};

// Takes the sockets and makes the rings, so that what can fail does so before the store is
// recovered. Call server_close whatever this returns.
MUST_CHECK enum status server_open(struct server *server, struct node node,
                                   struct server_settings settings, struct fault *fault);

// Starts the threads. The node has its guests by now. If it fails, the process must end at once.
MUST_CHECK enum status server_start(struct server *server, struct fault *fault);

// Once it has started: reads the certificate and key again, and has the steward read the tokens
// again soon. What cannot be read stays as it was. Open connections keep their certificate.
MUST_CHECK enum status server_reload(struct server *server, struct fault *fault);

// Answers what is in flight, and ends the threads.
void server_close(struct server *server);
