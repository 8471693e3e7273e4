// The read-only HTTP port: metrics, health checks and the status page. It runs on a thread of its
// own, and touches no shard. These calls are for the main thread.
#pragma once

#include "core/report.h"
#include "net/reactor.h"

struct http_settings {
    const char *listen;           // HOST:PORT, or NULL to take...
    int inherited;                // ...this socket, which listens already
    struct protection protection; // the same as the main port's
    const char *tls_cert;         // if it has TLS; the paths must outlive the port
    const char *tls_key;
};

struct http;

// Takes the port. `*opened` is NULL if it fails: STATUS_IO if the port cannot be had, and
// STATUS_ERR if the settings are wrong.
MUST_CHECK enum status http_open(struct http **opened, struct http_settings settings,
                                 struct fault *fault);

// The calls below do nothing if `http` is NULL.

// Starts answering, and logs where. The reactors are running by now.
MUST_CHECK enum status http_start(struct http *http, struct crew *crew, struct scales *scales,
                                  struct fault *fault);

// Reads the certificate and its key again. If that fails, the old ones stay in use.
MUST_CHECK enum status http_reload(struct http *http, struct fault *fault);

// Call it before the reactors are stopped.
void http_close(struct http *http);
