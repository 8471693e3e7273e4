#include "tools/dibsd/options.h"

#include <err.h>
#include <getopt.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

#define USAGE_ERROR(...) errx(2, __VA_ARGS__)

enum flag {
    FLAG_DATA,
    FLAG_ID_EPOCH,
    FLAG_ID_BITS,
    FLAG_ID_WORKERS,
    FLAG_LISTEN,
    FLAG_CPUS,
    FLAG_MEMORY,
    FLAG_COUNT,
};

static const struct {
    const char *name;
    const char *summary;
} verbs[] = {
    [VERB_INIT] = {"init",
                   "Make a store in an empty folder or a new one. It never overwrites one."},
    [VERB_SERVE] = {"serve", "Serve a store until SIGTERM. It never makes one."},
};

enum {
    INIT = 1 << VERB_INIT,
    SERVE = 1 << VERB_SERVE,
};

static const struct {
    const char *name;
    const char *value;
    unsigned verbs;
    const char *help;
} flags[FLAG_COUNT] = {
    {"data", "DIR", INIT | SERVE, "the store's folder (required)"},
    {"id-epoch", "UNIX-MS", INIT, "when IDs start counting (2026-01-01 UTC)"},
    {"id-bits", "T,W,S", INIT, "an ID's bits of time, worker and sequence (41,10,12)"},
    {"id-workers", "FIRST-LAST", INIT, "the worker ids that this store may use (all)"},
    {"listen", "HOST:PORT", SERVE, "for the binary protocol and RESP (127.0.0.1:7420)"},
    {"cpus", "0,1", SERVE, "a reactor runs on each; 0-3 is a run (all that it may use)"},
    {"memory", "SIZE", SERVE, "for the whole process, with K, M, G or T (1G)"},
};

static _Noreturn void show_help(void)
{
    printf("dibsd decides who gets a unique name, and hands out Snowflake IDs.\n");
    for (unsigned verb = 0; verb < COUNT_OF(verbs); verb++) {
        printf("\ndibsd %s --data DIR [OPTION...]\n  %s\n", verbs[verb].name, verbs[verb].summary);
        for (unsigned flag = 0; flag < FLAG_COUNT; flag++)
            if (flags[flag].verbs & 1U << verb)
                printf("    --%s %-*s %s\n", flags[flag].name, 22 - (int)strlen(flags[flag].name),
                       flags[flag].value, flags[flag].help);
    }
    printf("\ndibsd --help | --version\n");
    exit(EXIT_SUCCESS);
}

// Reads "3" or "0-7".
static bool parse_run(struct text text, uint64_t *first, uint64_t *last)
{
    const char *dash = memchr(text.bytes, '-', text.length);
    size_t length = dash == NULL ? text.length : (size_t)(dash - text.bytes);
    struct text second = dash == NULL ? text : (struct text){dash + 1, text.length - length - 1};
    return text_to_number((struct text){text.bytes, length}, first) &&
           text_to_number(second, last) && *first <= *last;
}

static void add_cpu(struct options *options, unsigned cpu)
{
    if (options->core_count == LIMIT_CORES)
        USAGE_ERROR("dibsd runs at most %d reactors; choose their CPUs with --cpus", LIMIT_CORES);
    options->cpus[options->core_count++] = cpu;
}

static void parse_cpus(struct options *options, const char *list)
{
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        err(EXIT_FAILURE, "cannot tell which CPUs this process may use");
    for (unsigned cpu = 0; list == NULL && cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            add_cpu(options, cpu);
    for (bool more = list != NULL; more; more = *list++ == ',') {
        uint64_t cpu;
        uint64_t last;
        if (!parse_run((struct text){list, strcspn(list, ",")}, &cpu, &last))
            USAGE_ERROR("--cpus needs a list of CPU numbers, such as 0,1 or 0-3");
        for (; cpu <= last; cpu++) {
            if (cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, &allowed))
                USAGE_ERROR("--cpus names CPU %" PRIu64 ", which this process may not use", cpu);
            add_cpu(options, (unsigned)cpu);
        }
        list += strcspn(list, ",");
    }
}

static size_t parse_size(const char *text)
{
    static const char *const units[][3] = {
        {"", "B", "B"},     {"K", "KB", "KIB"}, {"M", "MB", "MIB"},
        {"G", "GB", "GIB"}, {"T", "TB", "TIB"},
    };
    size_t digits = strspn(text, "0123456789");
    uint64_t number;
    if (text_to_number((struct text){text, digits}, &number))
        for (unsigned power = 0; power < COUNT_OF(units); power++)
            for (unsigned i = 0; i < COUNT_OF(units[0]); i++)
                if (text_is_word(text_of(text + digits), units[power][i]) &&
                    number <= UINT64_C(1) << (48 - 10 * power))
                    return number << 10 * power;
    USAGE_ERROR("--memory needs a whole number with K, M, G or T, such as 512M or 4G");
}

static void parse_ids(struct charter *charter, const char *const *values, uint64_t now_ms)
{
    struct fault fault;
    struct id_layout *ids = &charter->ids;
    *ids = ID_DEFAULT_LAYOUT;
    if (values[FLAG_ID_BITS] &&
        id_layout_parse_bits(ids, values[FLAG_ID_BITS], &fault) != STATUS_OK)
        USAGE_ERROR("--id-bits: %s", fault.text);
    if (values[FLAG_ID_EPOCH] && !text_to_number(text_of(values[FLAG_ID_EPOCH]), &ids->epoch_ms))
        USAGE_ERROR("--id-epoch needs a time in Unix milliseconds, such as 1288834974657");
    if (ids->epoch_ms > now_ms)
        USAGE_ERROR("the ID epoch is in the future; check --id-epoch and this machine's clock");
    if (id_layout_end_ms(ids) <= now_ms)
        USAGE_ERROR("%u bits of time from this ID epoch have run out; check --id-epoch (in "
                    "milliseconds) and --id-bits",
                    ids->time_bits);

    uint64_t last_possible = charter->last_worker = (UINT64_C(1) << ids->worker_bits) - 1;
    const char *workers = values[FLAG_ID_WORKERS];
    if (workers && (!parse_run(text_of(workers), &charter->first_worker, &charter->last_worker) ||
                    charter->last_worker > last_possible))
        USAGE_ERROR("--id-workers needs FIRST-LAST, within 0-%" PRIu64, last_possible);
}

static void read_flags(int argc, char **argv, const char **values)
{
    struct option table[FLAG_COUNT + 3] = {
        [FLAG_COUNT] = {"help", no_argument, NULL, 'h'},
        [FLAG_COUNT + 1] = {"version", no_argument, NULL, 'V'},
    };
    for (int flag = 0; flag < FLAG_COUNT; flag++)
        table[flag] = (struct option){flags[flag].name, required_argument, NULL, flag};
    for (int flag; (flag = getopt_long(argc, argv, ":h", table, NULL)) != -1;) {
        char word[TEXT_EXCERPT_SIZE];
        if (flag == 'h')
            show_help();
        if (flag == 'V')
            exit(puts("dibsd " DIBS_VERSION) == EOF);
        if (flag >= FLAG_COUNT)
            USAGE_ERROR("%s %s; see dibsd --help", text_excerpt(text_of(argv[optind - 1]), word),
                        flag == ':' ? "needs a value" : "is not an option");
        values[flag] = optarg;
    }
}

void options_parse(struct options *options, int argc, char **argv, uint64_t now_ms)
{
    const char *values[FLAG_COUNT] = {0};
    read_flags(argc, argv, values);
    unsigned verb = 0;
    while (verb < COUNT_OF(verbs) &&
           (optind != argc - 1 || strcmp(argv[optind], verbs[verb].name) != 0))
        verb++;
    if (verb == COUNT_OF(verbs))
        USAGE_ERROR("give one command, init or serve; see dibsd --help");
    for (unsigned flag = 0; flag < FLAG_COUNT; flag++)
        if (values[flag] != NULL && !(flags[flag].verbs & 1U << verb))
            USAGE_ERROR("%s takes no --%s; see dibsd --help", verbs[verb].name, flags[flag].name);
    if (values[FLAG_DATA] == NULL)
        USAGE_ERROR("%s needs --data DIR, the store's folder", verbs[verb].name);

    *options = (struct options){.verb = verb, .data = values[FLAG_DATA]};
    if (verb == VERB_INIT) {
        parse_ids(&options->charter, values, now_ms);
        return;
    }
    options->listen = values[FLAG_LISTEN] ? values[FLAG_LISTEN] : "127.0.0.1:7420";
    options->memory = parse_size(values[FLAG_MEMORY] ? values[FLAG_MEMORY] : "1G");
    parse_cpus(options, values[FLAG_CPUS]);
}
