#include "tools/dibsd/options.h"

#include "core/address.h"

#include <getopt.h>
#include <inttypes.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

// Says what is wrong with a flag's value, and where that was given.
static _Noreturn void refuse(const struct options *options, enum flag flag, const char *complaint)
{
    unsigned line = options->settings[flag].line;
    if (line == 0)
        USAGE_ERROR("--%s %s", flag_table[flag].name, complaint);
    USAGE_ERROR("%s:%u: %s %s", options->settings[FLAG_CONFIG].value, line, flag_table[flag].name,
                complaint);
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

static void add_cpus(struct options *options, struct text run, const cpu_set_t *allowed)
{
    uint64_t cpu;
    uint64_t last;
    if (!parse_run(run, &cpu, &last))
        refuse(options, FLAG_CPUS, "needs a list of CPU numbers, such as 0,1 or 0-3");
    for (; cpu <= last; cpu++) {
        if (cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, allowed)) {
            struct fault fault;
            fault_describe(&fault, "names CPU %" PRIu64 ", which this process may not use", cpu);
            refuse(options, FLAG_CPUS, fault.text);
        }
        add_cpu(options, (unsigned)cpu);
    }
}

static void parse_cpus(struct options *options)
{
    const char *list = options_value(options, FLAG_CPUS, NULL);
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        err(EXIT_FAILURE, "cannot tell which CPUs this process may use");
    for (unsigned cpu = 0; list == NULL && cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed))
            add_cpu(options, cpu);
    for (bool more = list != NULL; more; more = *list++ == ',') {
        list += strspn(list, " ");
        add_cpus(options, (struct text){list, strcspn(list, ",")}, &allowed);
        list += strcspn(list, ",");
    }
}

static size_t parse_memory(const struct options *options)
{
    static const char *const units[][3] = {
        {"", "B", "B"},     {"K", "KB", "KIB"}, {"M", "MB", "MIB"},
        {"G", "GB", "GIB"}, {"T", "TB", "TIB"},
    };
    const char *text = options_value(options, FLAG_MEMORY, DEFAULT_MEMORY);
    size_t digits = strspn(text, "0123456789");
    struct text unit = text_of(text + digits + strspn(text + digits, " "));
    uint64_t number;
    if (text_to_number((struct text){text, digits}, &number))
        for (unsigned power = 0; power < COUNT_OF(units); power++)
            for (unsigned i = 0; i < COUNT_OF(units[0]); i++)
                if (text_is_word(unit, units[power][i]) && number <= UINT64_C(1)
                                                                         << (48 - 10 * power))
                    return number << 10 * power;
    refuse(options, FLAG_MEMORY, "needs a whole number with K, M, G or T, such as 512M or 4G");
}

const char *options_address(const struct options *options, enum flag flag, const char *fallback)
{
    const char *address = options_value(options, flag, fallback);
    return address == NULL || text_is_word(text_of(address), "OFF") ? NULL : address;
}

static void check_address(const struct options *options, enum flag flag)
{
    const char *address = options_address(options, flag, NULL);
    if (address != NULL && !address_parse(&(struct address){0}, address))
        refuse(options, flag, "needs HOST:PORT, such as " DEFAULT_LISTEN ", or off");
}

static void parse_id_layout(struct options *options, uint64_t now_ms)
{
    const char *bits = options_value(options, FLAG_ID_BITS, NULL);
    const char *epoch = options_value(options, FLAG_ID_EPOCH, NULL);
    struct id_layout *ids = &options->charter.ids;
    *ids = ID_DEFAULT_LAYOUT;
    struct fault fault;
    struct fault complaint;
    if (bits && id_layout_parse_bits(ids, bits, &fault) != STATUS_OK) {
        fault_describe(&complaint, "is wrong: %s", fault.text);
        refuse(options, FLAG_ID_BITS, complaint.text);
    }
    if (epoch && !text_to_number(text_of(epoch), &ids->epoch_ms))
        refuse(options, FLAG_ID_EPOCH, "needs a time in Unix milliseconds, such as 1288834974657");
    if (ids->epoch_ms > now_ms)
        USAGE_ERROR("the ID epoch is in the future; check --id-epoch and this machine's clock");
    if (id_layout_end_ms(ids) <= now_ms)
        USAGE_ERROR("%u bits of time from this ID epoch have run out; check --id-epoch (in "
                    "milliseconds) and --id-bits",
                    ids->time_bits);
}

static void parse_workers(struct options *options)
{
    struct charter *charter = &options->charter;
    uint64_t last_possible = charter->last_worker = (UINT64_C(1) << charter->ids.worker_bits) - 1;
    const char *workers = options_value(options, FLAG_ID_WORKERS, NULL);
    if (workers && (!parse_run(text_of(workers), &charter->first_worker, &charter->last_worker) ||
                    charter->last_worker > last_possible)) {
        struct fault fault;
        fault_describe(&fault, "needs FIRST-LAST, within 0-%" PRIu64, last_possible);
        refuse(options, FLAG_ID_WORKERS, fault.text);
    }
}

// Returns whether help was asked for.
static bool read_flags(struct options *options, int argc, char **argv)
{
    struct option table[FLAG_COUNT + 3] = {
        [FLAG_COUNT] = {"help", no_argument, NULL, 'h'},
        [FLAG_COUNT + 1] = {"version", no_argument, NULL, 'V'},
    };
    for (int flag = 0; flag < FLAG_COUNT; flag++)
        table[flag] =
            (struct option){flag_table[flag].name,
                            flag_table[flag].value ? required_argument : no_argument, NULL, flag};
    bool wants_help = false;
    for (int flag; (flag = getopt_long(argc, argv, ":h", table, NULL)) != -1;) {
        char word[TEXT_EXCERPT_SIZE];
        if (flag == 'V')
            exit(puts("dibsd " DIBS_VERSION) == EOF);
        if (flag == 'h')
            wants_help = true;
        else if (flag < FLAG_COUNT)
            options->settings[flag].value = optarg ? optarg : "";
        else
            USAGE_ERROR("%s %s; see dibsd COMMAND --help",
                        text_excerpt(text_of(argv[optind - 1]), word),
                        flag == ':' ? "needs a value" : "is not an option");
    }
    return wants_help;
}

static void read_command_line(struct options *options, int argc, char **argv)
{
    bool wants_help = read_flags(options, argc, argv);
    enum verb verb = 0;
    while (verb < VERB_COUNT &&
           (optind == argc || strcmp(argv[optind], verb_table[verb].name) != 0))
        verb++;
    if (wants_help) {
        flags_help(verb);
        exit(fflush(stdout) == EOF);
    }
    char word[TEXT_EXCERPT_SIZE];
    if (optind == argc)
        USAGE_ERROR("give a command, such as init or serve; see dibsd --help");
    if (verb == VERB_COUNT)
        USAGE_ERROR("'%s' is not a command; see dibsd --help",
                    text_excerpt(text_of(argv[optind]), word));
    const char *name = verb_table[verb].name;
    if (optind + 1 < argc)
        USAGE_ERROR("'%s' belongs to no option; see dibsd %s --help",
                    text_excerpt(text_of(argv[optind + 1]), word), name);
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (options_have(options, flag) && !verb_takes(verb, flag))
            USAGE_ERROR("%s takes no --%s; see dibsd %s --help", name, flag_table[flag].name, name);
    options->verb = verb;
}

// One file serves every command, so each takes only its own flags from it.
static void read_config(struct options *options, const char *path)
{
    struct fault fault;
    if (config_read(&options->config, path, &fault) != STATUS_OK)
        USAGE_ERROR("%s", fault.text);
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (!options_have(options, flag) && verb_takes(options->verb, flag))
            options->settings[flag] = options->config.settings[flag];
}

void options_parse(struct options *options, int argc, char **argv, uint64_t now_ms)
{
    *options = (struct options){0};
    read_command_line(options, argc, argv);
    if (options_have(options, FLAG_CONFIG))
        read_config(options, options->settings[FLAG_CONFIG].value);
    options->data = options_value(options, FLAG_DATA, NULL);
    if (options->data == NULL && options->settings[FLAG_BACKUP].value == NULL)
        USAGE_ERROR("%s needs --data DIR, the store's folder", verb_table[options->verb].name);
    if (options->verb == VERB_INIT) {
        parse_id_layout(options, now_ms);
        parse_workers(options);
    } else if (options->verb == VERB_SERVE) {
        options->memory = parse_memory(options);
        parse_cpus(options);
        check_address(options, FLAG_LISTEN);
        check_address(options, FLAG_HTTP);
    }
}
