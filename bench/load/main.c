// dibs-bench: a load generator for dibs, Redis and Valkey.
#include "bench/load/options.h"
#include "bench/load/report.h"
#include "core/address.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DEFAULT_NAMES = 100000,
    DEFAULT_SECONDS = 10,
    PRELOAD_CONNECTIONS = 16,
    PRELOAD_DEPTH = 64,
};

static enum status resolve(const char *server, struct addrinfo **found, struct fault *fault)
{
    struct address address;
    if (!address_parse(&address, server))
        return FAIL(fault, STATUS_ERR, "--server takes HOST:PORT, such as 127.0.0.1:7420");
    int result = getaddrinfo(address.host, address.port,
                             &(struct addrinfo){.ai_socktype = SOCK_STREAM}, found);
    if (result != 0)
        return FAIL(fault, STATUS_IO, "cannot find the server: %s", gai_strerror(result));
    return STATUS_OK;
}

static enum status choose_names(const struct options *options, struct names *names,
                                struct fault *fault)
{
    if (options->file)
        TRY(names_read(names, options->file, fault));
    else
        names->count = NAMES_MADE_UP;
    uint64_t needed = options->workload->spends_name ? options->count : options->names;
    if (needed > names->count)
        return FAIL(fault, STATUS_ERR,
                    "the file has only %" PRIu64 " distinct names; ask for fewer", names->count);
    if (options->names > 0)
        names->count = options->names;
    else if (options->workload->preloads && !options->file)
        names->count = DEFAULT_NAMES;
    return STATUS_OK;
}

static enum status preload(struct plan plan, struct fault *fault)
{
    static struct tally unreported;
    plan.workload = &workloads[WORKLOAD_FRESH];
    plan.connections = PRELOAD_CONNECTIONS;
    plan.depth = PRELOAD_DEPTH;
    plan.count = plan.material->names.count;
    plan.seconds = TALLY_SECONDS;
    plan.rate = 0;
    return loop_run(&plan, &unreported, fault);
}

static enum status measure(const struct options *options, const struct addrinfo *server,
                           const struct material *material, struct fault *fault)
{
    static struct tally tally;
    char tenant[64];
    (void)snprintf(tenant, sizeof tenant, "default/dibs-bench-%08" PRIx32, arc4random());
    struct plan plan = {
        .server = server,
        .wire = options->wire,
        .workload = options->workload,
        .material = material,
        .namespace = text_of(options->namespace ? options->namespace : tenant),
        .connections = options->connections,
        .depth = options->depth,
        .count = options->count,
        .seconds = options->seconds,
        .rate = options->rate,
        .timeout_s = options->timeout_s,
    };
    if (plan.seconds == 0)
        plan.seconds = plan.count > 0 ? TALLY_SECONDS : DEFAULT_SECONDS;
    if (plan.count == 0)
        plan.count = plan.workload->spends_name ? material->names.count : UINT64_MAX;
    if (plan.rate > 0)
        plan.count = min_u64(plan.count, plan.rate * plan.seconds);
    if (plan.workload->preloads)
        TRY(preload(plan, fault));
    TRY(loop_run(&plan, &tally, fault));
    return report_print(&plan, &tally, options->json, fault);
}

int main(int count, char **words)
{
    struct options options = options_parse(count, words);
    struct material material = {.batch = options.batch};
    struct addrinfo *server = NULL;
    struct fault fault;
    arc4random_buf(&material.names.seed, sizeof material.names.seed);
    enum status status = choose_names(&options, &material.names, &fault);
    if (status == STATUS_OK)
        status = resolve(options.server, &server, &fault);
    if (status == STATUS_OK) {
        status = measure(&options, server, &material, &fault);
        freeaddrinfo(server);
    }
    names_close(&material.names);
    if (status == STATUS_OK)
        return EXIT_SUCCESS;
    (void)fprintf(stderr, "dibs-bench: %s\n", fault.text);
    if (status == STATUS_NO)
        return EXIT_WRONG_ANSWER;
    return status == STATUS_ERR ? EXIT_USAGE : EXIT_CANNOT_TELL;
}
