#include "tools/dibsd/service.h"

#include "tools/dibsd/log.h"

#include <stdarg.h>
#include <stdio.h>
#include <systemd/sd-daemon.h>

#define BEAT_MOST_US (5 * US_PER_S)

enum {
    BEATS_PER_WATCHDOG = 6,
    BEATS_UNTIL_STALLED = 2,
};

void service_open(struct service *service, service_reload *reload)
{
    *service = (struct service){.reload = reload,
                                .beat_us = getenv("NOTIFY_SOCKET") ? BEAT_MOST_US : NEVER};
    uint64_t watchdog_us;
    service->watched = sd_watchdog_enabled(false, &watchdog_us) > 0;
    if (service->watched)
        service->beat_us = min_u64(BEAT_MOST_US, watchdog_us / BEATS_PER_WATCHDOG);
    sigemptyset(&service->signals);
    sigaddset(&service->signals, SIGTERM);
    sigaddset(&service->signals, SIGINT);
    sigaddset(&service->signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &service->signals, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
}

void service_tell(struct service *service, const char *format, ...)
{
    struct fault status;
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(status.text, sizeof status.text, format, arguments);
    va_end(arguments);
    if (strcmp(status.text, service->status.text) != 0)
        (void)sd_notifyf(false, "STATUS=%s", status.text);
    service->status = status;
}

static void tell_of_shards(struct service *service)
{
    const struct node *node = &service->server->crew.node;
    unsigned serving = 0;
    for (unsigned shard = 0; shard < node->charter->shard_count; shard++)
        serving += !node->guests[shard]->out_of_service;
    service_tell(service, "Serving on %s, with %u of %u shards in service",
                 service->server->listener.address, serving, node->charter->shard_count);
}

// A shard that is out of service does not starve the watchdog: a restart would not mend it, and
// would cost the other shards' ranges too (P7).
static void beat(struct service *service)
{
    unsigned late;
    if (!pulse_take(&service->pulse, &service->server->crew, &late)) {
        if (++service->missed_beats == BEATS_UNTIL_STALLED) {
            log_line(LOG_ERR, "reactor %u has stopped turning", late);
            service_tell(service, "Reactor %u has stopped turning", late);
        }
        return;
    }
    if (service->missed_beats >= BEATS_UNTIL_STALLED)
        log_line(LOG_INFO, "every reactor is turning again");
    service->missed_beats = 0;
    tell_of_shards(service);
    if (service->watched)
        (void)sd_notify(false, "WATCHDOG=1");
}

static void run_reload(struct service *service)
{
    (void)sd_notify(false, "RELOADING=1");
    struct fault fault;
    if (service->reload(service, &fault) == STATUS_OK)
        log_line(LOG_INFO, "reloaded");
    else
        log_line(LOG_ERR, "cannot reload, and keeps what it had: %s", fault.text);
    (void)sd_notify(false, "READY=1");
}

// Returns the signal, or -1 if none came in time.
static int await_signal(const struct service *service, uint64_t until_us)
{
    uint64_t wait_us = until_us - min_u64(until_us, instant_now().monotonic_us);
    struct timespec wait = {(time_t)(wait_us / US_PER_S), (long)(wait_us % US_PER_S * 1000)};
    return sigtimedwait(&service->signals, NULL, until_us == NEVER ? NULL : &wait);
}

void service_run(struct service *service, struct server *server)
{
    service->server = server;
    tell_of_shards(service);
    (void)sd_notify(false, "READY=1");
    uint64_t beat_at_us = service->beat_us == NEVER ? NEVER : 0;
    for (int received = 0; received != SIGTERM && received != SIGINT;) {
        if (received == SIGHUP)
            run_reload(service);
        if (instant_now().monotonic_us >= beat_at_us) {
            beat(service);
            beat_at_us = instant_now().monotonic_us + service->beat_us;
        }
        received = await_signal(service, beat_at_us);
    }
    log_line(LOG_INFO, "stopping");
    service_tell(service, "Answering what is in flight");
    (void)sd_notify(false, "STOPPING=1");
}
