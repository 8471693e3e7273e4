#include "tools/dibsd/serve.h"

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
    struct server server;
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
    if (server_start(server, fault) != STATUS_OK) {
        log_line(LOG_ERR, "%s", fault->text);
        _exit(EXIT_FAILURE);
    }
    log_line(LOG_INFO, "ready on %s (reactors: %u, shards: %u, memory: %zuM)",
             server->listener.address, node->core_count, node->charter->shard_count,
             node->memory / MIB);
    service_run(&daemon->service, server);
    return STATUS_OK;
}

// The service manager's sockets take the place of --listen and --unix.
static enum status choose_sockets(struct daemon *daemon, struct server_settings *settings,
                                  struct fault *fault)
{
    int count = sd_listen_fds(true);
    if (count < 0 || count > LISTENER_DOORS_MOST)
        return FAIL(fault, STATUS_ERR, "LISTEN_FDS must count at most %d open sockets",
                    LISTENER_DOORS_MOST);
    for (int i = 0; i < count; i++)
        daemon->inherited[i] = SD_LISTEN_FDS_START + i;
    settings->inherited = daemon->inherited;
    settings->inherited_count = (unsigned)count;
    if (count == 0) {
        settings->listen = options_address(daemon->options, FLAG_LISTEN, DEFAULT_LISTEN);
        settings->unix_path = options_value(daemon->options, FLAG_UNIX, NULL);
    }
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
        status = run(daemon, fault);
    server_close(&daemon->server);
    return status;
}

static enum status reload(struct service *service, struct fault *fault)
{
    struct daemon *daemon = CONTAINER_OF(service, struct daemon, service);
    return server_reload(&daemon->server, fault);
}

enum status serve(const struct options *options, struct fault *fault)
{
    struct daemon daemon = {.options = options};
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
