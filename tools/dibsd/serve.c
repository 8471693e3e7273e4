#include "tools/dibsd/serve.h"

#include "net/http/http.h"
#include "storage/store.h"
#include "tools/dibsd/budget.h"
#include "tools/dibsd/log.h"
#include "tools/dibsd/service.h"

#include <sys/resource.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

enum {
    FILES_FOR_STORE = 600, // RocksDB's, mostly
    FILES_PER_THREAD = 4,
};

struct daemon {
    const struct options *options;
    struct service service;
    struct store store;
    struct budget budget;
    int inherited[LISTENER_DOORS_MOST];
    int inherited_http; // or -1
    struct server server;
    struct http *http; // NULL if it is off
};

// Helpers and RocksDB's threads inherit this, so that the whole daemon stays on the CPUs given.
static enum status keep_to_cpus(const struct options *options, struct fault *fault)
{
    cpu_set_t cpus;
    CPU_ZERO(&cpus);
    for (unsigned core = 0; core < options->core_count; core++)
        CPU_SET(options->cpus[core], &cpus);
    if (sched_setaffinity(0, sizeof cpus, &cpus) != 0)
        return FAIL(fault, STATUS_IO, "cannot keep to --cpus: %m; allow sched_setaffinity");
    return STATUS_OK;
}

// Clients must never take the descriptors that the store needs.
static size_t files_for_connections(const struct node *node)
{
    struct rlimit files = {0};
    (void)getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    (void)setrlimit(RLIMIT_NOFILE, &files);
    size_t kept =
        FILES_FOR_STORE + FILES_PER_THREAD * (node->core_count + node->charter->shard_count);
    return files.rlim_max - min_u64(kept, files.rlim_max - files.rlim_max / 4);
}

static enum status run(struct daemon *daemon, struct fault *fault)
{
    struct server *server = &daemon->server;
    struct store *store = &daemon->store;
    struct node *node = &server->crew.node;
    service_tell(&daemon->service, "Recovering the store");
    TRY(store_start(store, daemon->budget.store, instant_now().wall_us / US_PER_MS, fault));
    for (unsigned shard = 0; shard < node->charter->shard_count; shard++)
        node->guests[shard] = &store->shards[shard]->guest;
    node->guests[node_steward(node)] = &store->steward.guest;
    if (server_start(server, fault) != STATUS_OK ||
        http_start(daemon->http, &server->crew, &store->scales, fault) != STATUS_OK) {
        log_line(LOG_ERR, "%s", fault->text);
        _exit(EXIT_FAILURE);
    }
    log_line(LOG_INFO, "ready on %s (reactors: %u, shards: %u, memory: %zuM)",
             server->listener.address, node->core_count, node->charter->shard_count,
             node->memory / MIB);
    service_run(&daemon->service, server);
    return STATUS_OK;
}

// The service manager's sockets take the place of --listen and --unix, and one that is named
// "http" that of --http.
static enum status choose_sockets(struct daemon *daemon, struct server_settings *settings,
                                  struct fault *fault)
{
    char **names = NULL;
    int count = sd_listen_fds_with_names(true, &names);
    if (count < 0 || count > LISTENER_DOORS_MOST)
        return FAIL(fault, STATUS_ERR, "LISTEN_FDS must count at most %d open sockets",
                    LISTENER_DOORS_MOST);
    for (int i = 0; i < count; i++) {
        if (strcmp(names[i], "http") == 0)
            daemon->inherited_http = SD_LISTEN_FDS_START + i;
        else
            daemon->inherited[settings->inherited_count++] = SD_LISTEN_FDS_START + i;
        free(names[i]);
    }
    free(names);
    settings->inherited = daemon->inherited;
    if (settings->inherited_count == 0) {
        settings->listen = options_address(daemon->options, FLAG_LISTEN, DEFAULT_LISTEN);
        settings->unix_path = options_value(daemon->options, FLAG_UNIX, NULL);
    }
    return STATUS_OK;
}

static enum status open_http(struct daemon *daemon, struct fault *fault)
{
    const struct options *options = daemon->options;
    const struct server *server = &daemon->server;
    struct http_settings settings = {NULL, daemon->inherited_http, server->listener.protection,
                                     server->settings.tls_cert, server->settings.tls_key};
    if (settings.inherited < 0 &&
        (settings.listen = options_address(options, FLAG_HTTP, DEFAULT_HTTP)) == NULL)
        return STATUS_OK;
    enum status status = http_open(&daemon->http, settings, fault);
    // So that a second daemon can be started with only a --listen of its own.
    if (status != STATUS_IO || options_have(options, FLAG_HTTP) ||
        !options_have(options, FLAG_LISTEN))
        return status;
    log_line(LOG_WARNING, "there are no metrics and no status page: %s", fault->text);
    return STATUS_OK;
}

static enum status serve_store(struct daemon *daemon, struct fault *fault)
{
    const struct options *options = daemon->options;
    struct budget *budget = &daemon->budget;
    struct node node = {.charter = &daemon->store.identity.charter,
                        .core_count = options->core_count,
                        .memory = options->memory};
    TRY(budget_divide(budget, node.memory, node.core_count, node.charter->shard_count,
                      options_have(options, FLAG_TLS_CERT), fault));
    struct server_settings settings = {
        .tls_cert = options_value(options, FLAG_TLS_CERT, NULL),
        .tls_key = options_value(options, FLAG_TLS_KEY, NULL),
        .tls_memory = budget->tls,
        .insecure_no_tls = options_have(options, FLAG_INSECURE_NO_TLS),
        .insecure_no_tokens = options_have(options, FLAG_INSECURE_NO_TOKENS),
        .cpus = options->cpus,
        .front_memory = budget->front,
        .most_connections = min_u64(budget->connections, files_for_connections(&node)),
    };
    TRY(choose_sockets(daemon, &settings, fault));
    enum status status = server_open(&daemon->server, node, settings, fault);
    if (status == STATUS_OK)
        status = open_http(daemon, fault);
    if (status == STATUS_OK)
        status = run(daemon, fault);
    http_close(daemon->http);
    server_close(&daemon->server);
    return status;
}

static enum status reload(struct service *service, struct fault *fault)
{
    struct daemon *daemon = CONTAINER_OF(service, struct daemon, service);
    TRY(server_reload(&daemon->server, fault));
    return http_reload(daemon->http, fault);
}

enum status serve(const struct options *options, struct fault *fault)
{
    struct daemon daemon = {.options = options, .inherited_http = -1};
    service_open(&daemon.service, reload);
    TRY(keep_to_cpus(options, fault));
    enum status status = store_open(&daemon.store, options->data, options->core_count, fault);
    if (status == STATUS_OK)
        status = serve_store(&daemon, fault);
    store_close(&daemon.store);
    if (status != STATUS_OK)
        service_tell(&daemon.service, "%s", fault->text);
    return status;
}
