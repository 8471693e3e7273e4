// dibsd: the one place that wires the store to the network.
#include "net/server.h"
#include "storage/store.h"
#include "tools/dibsd/budget.h"
#include "tools/dibsd/options.h"

#include <err.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    FILES_FOR_STORE = 600, // RocksDB's, mostly
    FILES_PER_THREAD = 4,
};

static uint64_t wall_ms(void)
{
    return instant_now().wall_us / US_PER_MS;
}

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

static enum status run(struct server *server, struct store *store, const struct budget *budget,
                       const sigset_t *stop_signals, struct fault *fault)
{
    struct node *node = &server->crew.node;
    TRY(store_start(store, budget->store, wall_ms(), fault));
    for (unsigned shard = 0; shard < node->charter->shard_count; shard++)
        node->guests[shard] = &store->shards[shard]->guest;
    node->guests[node_steward(node)] = &store->steward.guest;
    if (server_start(server, fault) != STATUS_OK) {
        warnx("%s", fault->text);
        _exit(EXIT_FAILURE);
    }
    warnx("ready on %s (reactors: %u, shards: %u, memory: %zuM)", server->listener.address,
          node->core_count, node->charter->shard_count, node->memory / MIB);
    int received;
    sigwait(stop_signals, &received);
    return STATUS_OK;
}

static enum status serve_store(const struct options *options, struct store *store,
                               const sigset_t *stop_signals, struct fault *fault)
{
    struct node node = {.charter = &store->identity.charter,
                        .core_count = options->core_count,
                        .memory = options->memory};
    struct budget budget;
    TRY(budget_divide(&budget, node.memory, node.core_count, node.charter->shard_count, fault));
    struct server_settings settings = {options->listen, options->cpus, budget.front,
                                       min_u64(budget.connections, files_for_connections(&node))};
    struct server server;
    enum status status = server_open(&server, node, settings, fault);
    if (status == STATUS_OK)
        status = run(&server, store, &budget, stop_signals, fault);
    server_close(&server);
    return status;
}

static enum status serve(const struct options *options, struct fault *fault)
{
    // Blocked before any thread is made, so that only sigwait gets them.
    sigset_t stop_signals;
    sigemptyset(&stop_signals);
    sigaddset(&stop_signals, SIGTERM);
    sigaddset(&stop_signals, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stop_signals, NULL);
    (void)signal(SIGPIPE, SIG_IGN);
    TRY(keep_to_cpus(options, fault));

    struct store store;
    enum status status = store_open(&store, options->data, options->core_count, fault);
    if (status == STATUS_OK)
        status = serve_store(options, &store, &stop_signals, fault);
    store_close(&store);
    return status;
}

int main(int argc, char **argv)
{
    // So that a log line is one write.
    static char log_buffer[BUFSIZ];
    (void)setvbuf(stderr, log_buffer, _IOLBF, sizeof log_buffer);

    struct options options;
    options_parse(&options, argc, argv, wall_ms());
    struct fault fault;
    enum status status = options.verb == VERB_INIT
                             ? store_init(options.data, &options.charter, wall_ms(), &fault)
                             : serve(&options, &fault);
    if (status != STATUS_OK)
        errx(EXIT_FAILURE, "%s", fault.text);
    if (options.verb == VERB_INIT)
        printf("Made a store. Serve it with: dibsd serve --data %s\n", options.data);
    return EXIT_SUCCESS;
}
