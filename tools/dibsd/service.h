// The main thread's part while the reactors serve: signals, and what the service manager is told.
#pragma once

#include "net/server.h"
#include "tools/dibsd/pulse.h"

#include <signal.h>

struct service;

// For SIGHUP. What it fails to load stays as it was.
typedef enum status service_reload(struct service *service, struct fault *fault);

struct service {
    sigset_t signals;
    struct server *server;
    service_reload *reload;
    struct pulse pulse;
    uint64_t beat_us; // NEVER if no service manager listens
    bool watched;     // by a watchdog
    unsigned missed_beats;
    struct fault status; // as last told
};

// Before any thread is made, so that signals reach only service_run. The service must outlast the
// server's threads.
void service_open(struct service *service, service_reload *reload);

// Shows a line in `systemctl status`.
PRINTF_LIKE(2) void service_tell(struct service *service, const char *format, ...);

// Announces that the server is ready, and returns once it is told to stop.
void service_run(struct service *service, struct server *server);
