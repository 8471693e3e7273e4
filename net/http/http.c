#include "net/http/http.h"

#include "net/http/routes.h"

#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { // P8
    CONNECTIONS_MOST = 64,
    CONNECTIONS_PER_PEER = 16, // beyond loopback, where peers can be told apart
    CONNECTION_MEMORY = 16 << 10,
    IDLE_LIMIT_S = 10,
    PEM_MOST = 64 << 10,
};

struct http {
    struct http_settings settings;
    struct listener listener;
    bool has_tls;
    struct MHD_Daemon *daemon;
    struct site site;
    int stop; // an eventfd
    pthread_t thread;
    bool running;
};

// `pem` is zeroed, and has PEM_MOST bytes.
static enum status read_pem(const char *path, char *pem, struct fault *fault)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = file < 0 ? -1 : read(file, pem, PEM_MOST - 1);
    enum status status =
        length < 0 ? FAIL(fault, STATUS_ERR, "cannot read %s: %m", path) : STATUS_OK;
    if (file >= 0)
        close(file);
    return status;
}

// The daemon owns a copy of the socket, and has no thread: serve() turns it.
static struct MHD_Daemon *start_daemon(struct http *http, char *cert, char *key)
{
    int socket = fcntl(http->listener.doors[0].socket, F_DUPFD_CLOEXEC, 0);
    if (socket < 0)
        return NULL;
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, socket, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, CONNECTIONS_MOST, NULL},
        {MHD_OPTION_PER_IP_CONNECTION_LIMIT, http->site.is_local ? 0 : CONNECTIONS_PER_PEER, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_MEMORY, NULL},
        {MHD_OPTION_CONNECTION_TIMEOUT, IDLE_LIMIT_S, NULL},
        {http->has_tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0, cert},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, key},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (char[]){"NORMAL:-VERS-ALL:+VERS-TLS1.3:+VERS-TLS1.2"}},
        {MHD_OPTION_END, 0, NULL},
    };
    return MHD_start_daemon(MHD_USE_EPOLL | (http->has_tls ? MHD_USE_TLS : 0), 0, NULL, NULL,
                            routes_answer, &http->site, MHD_OPTION_ARRAY, options, MHD_OPTION_END);
}

static enum status start_with_tls(struct http *http, char *cert, char *key,
                                  struct MHD_Daemon **daemon, struct fault *fault)
{
    const struct http_settings *settings = &http->settings;
    TRY(read_pem(settings->tls_cert, cert, fault));
    TRY(read_pem(settings->tls_key, key, fault));
    if ((*daemon = start_daemon(http, cert, key)) == NULL)
        return FAIL(fault, STATUS_ERR,
                    "cannot serve HTTPS with %s and %s; they must be a certificate and its "
                    "unencrypted key, in PEM",
                    settings->tls_cert, settings->tls_key);
    return STATUS_OK;
}

static enum status make_daemon(struct http *http, struct MHD_Daemon **daemon, struct fault *fault)
{
    if (!http->has_tls) {
        *daemon = start_daemon(http, NULL, NULL);
        return *daemon != NULL ? STATUS_OK : FAIL(fault, STATUS_IO, "cannot serve HTTP: %m");
    }
    char *pems = allocate_zeroed(2, PEM_MOST);
    enum status status = start_with_tls(http, pems, pems + PEM_MOST, daemon, fault);
    explicit_bzero(pems, 2 * PEM_MOST);
    free(pems);
    return status;
}

static enum status take_port(struct http *http, struct fault *fault)
{
    const struct http_settings *settings = &http->settings;
    struct listener *listener = &http->listener;
    *listener = (struct listener){.flag = "--http", .protection = settings->protection};
    TRY(settings->listen != NULL ? listener_add_tcp(listener, settings->listen, fault)
                                 : listener_add_inherited(listener, settings->inherited, fault));
    const struct door *door = &listener->doors[0];
    http->site.is_local = door->is_local;
    http->site.needs_token = door->terms.needs_token;
    http->has_tls = door->terms.needs_tls;
    if ((http->stop = eventfd(0, EFD_CLOEXEC)) < 0)
        return FAIL(fault, STATUS_IO, "cannot serve HTTP: %m");
    return make_daemon(http, &http->daemon, fault);
}

enum status http_open(struct http **opened, struct http_settings settings, struct fault *fault)
{
    struct http *http = allocate_zeroed(1, sizeof *http);
    http->settings = settings;
    http->stop = -1;
    enum status status = take_port(http, fault);
    if (status != STATUS_OK)
        http_close(http);
    *opened = status == STATUS_OK ? http : NULL;
    return status;
}

// Returns how long it is until the next point is due.
static uint64_t keep_history(struct site *site)
{
    uint64_t now_us = instant_now().monotonic_us;
    if (now_us >= site->history.last_us + HISTORY_STEP_US) {
        struct answers answers;
        inquiry_make(site->inquiry, DEPTH_SHARDS, &answers);
        history_note(&site->history, &answers, now_us = instant_now().monotonic_us);
    }
    return site->history.last_us + HISTORY_STEP_US - now_us;
}

static void *serve(void *argument)
{
    struct http *http = argument;
    pthread_setname_np(pthread_self(), "dibs-http");
    struct pollfd files[] = {
        {http->stop, POLLIN, 0},
        {MHD_get_daemon_info(http->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, POLLIN, 0},
    };
    while (files[0].revents == 0) {
        (void)MHD_run(http->daemon);
        uint64_t wait_ms = keep_history(&http->site) / US_PER_MS + 1;
        MHD_UNSIGNED_LONG_LONG timeout_ms;
        if (MHD_get_timeout(http->daemon, &timeout_ms) == MHD_YES)
            wait_ms = min_u64(wait_ms, timeout_ms);
        (void)poll(files, COUNT_OF(files), (int)wait_ms);
    }
    return NULL;
}

static enum status start_thread(struct http *http, struct fault *fault)
{
    errno = pthread_create(&http->thread, NULL, serve, http);
    http->running = errno == 0;
    return http->running ? STATUS_OK : FAIL(fault, STATUS_IO, "cannot start a thread: %m");
}

static void stop_thread(struct http *http)
{
    if (!http->running)
        return;
    (void)eventfd_write(http->stop, 1);
    pthread_join(http->thread, NULL);
    (void)eventfd_read(http->stop, &(eventfd_t){0});
    http->running = false;
}

enum status http_start(struct http *http, struct crew *crew, struct scales *scales,
                       struct fault *fault)
{
    if (http == NULL)
        return STATUS_OK;
    struct site *site = &http->site;
    struct instant now = instant_now();
    site->crew = crew;
    site->started_ms = now.wall_us / US_PER_MS;
    history_open(&site->history, crew->node.charter->shard_count, now.monotonic_us);
    if ((site->inquiry = inquiry_new(crew, scales)) == NULL)
        return FAIL(fault, STATUS_IO, "cannot serve HTTP: %m");
    TRY(start_thread(http, fault));
    warnx("the status page is at %s://%s/", http->has_tls ? "https" : "http",
          http->listener.address);
    return STATUS_OK;
}

// libmicrohttpd takes a certificate only when it starts.
enum status http_reload(struct http *http, struct fault *fault)
{
    if (http == NULL || !http->has_tls)
        return STATUS_OK;
    struct MHD_Daemon *daemon;
    TRY(make_daemon(http, &daemon, fault));
    stop_thread(http);
    MHD_stop_daemon(http->daemon);
    http->daemon = daemon;
    return start_thread(http, fault);
}

void http_close(struct http *http)
{
    if (http == NULL)
        return;
    stop_thread(http);
    if (http->daemon != NULL)
        MHD_stop_daemon(http->daemon);
    listener_close(&http->listener);
    inquiry_free(http->site.inquiry);
    history_close(&http->site.history);
    if (http->stop >= 0)
        close(http->stop);
    free(http);
}
