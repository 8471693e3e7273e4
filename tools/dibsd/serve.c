#include "tools/dibsd/serve.h"

#include "storage/store.h"
#include "tools/dibsd/budget.h"
#include "tools/dibsd/log.h"
#include "tools/dibsd/service.h"

#include <sys/resource.h>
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

static enum status serve_store(struct daemon *daemon, struct fault *fault)
{
    const struct options *options = daemon->options;
    struct budget *budget = &daemon->budget;
    struct node node = {.charter = &daemon->store.identity.charter,
                        .core_count = options->core_count,
                        .memory = options->memory};
    TRY(budget_divide(budget, node.memory, node.core_count, node.charter->shard_count, false,
                      fault));
    struct server_settings settings = {
        .listen = options_value(options, FLAG_LISTEN, DEFAULT_LISTEN),
        .cpus = options->cpus,
        .front_memory = budget->front,
        .tls_memory = budget->tls,
        .most_connections = min_u64(budget->connections, files_for_connections(&node)),
    };
    enum status status = server_open(&daemon->server, node, settings, fault);
    if (status == STATUS_OK)
        status = run(daemon, fault);
    server_close(&daemon->server);
    return status;
}

enum status serve(const struct options *options, struct fault *fault)
{
    struct daemon daemon = {.options = options};
    service_open(&daemon.service);
    TRY(keep_to_cpus(options, fault));
    enum status status = store_open(&daemon.store, options->data, options->core_count, fault);
    if (status == STATUS_OK)
        status = serve_store(&daemon, fault);
    store_close(&daemon.store);
    if (status != STATUS_OK)
        service_tell(&daemon.service, "%s", fault->text);
    return status;
}
