#include "bench/load/options.h"

#include "bench/load/tally.h"

#include <argp.h>
#include <inttypes.h>

enum {
    KEY_NAMES = 256,
    KEY_BATCH,
    KEY_RATE,
    KEY_TIMEOUT,
    KEY_JSON,
    MOST_CONNECTIONS = 16384, // two entries each fill the largest io_uring
};

static const struct wire *const wires[] = {&wire_binary, &wire_resp, &wire_redis};

static const struct argp_option flags[] = {
    {"server", 's', "HOST:PORT", 0, "The server to load (127.0.0.1:7420)", 0},
    {"protocol", 'p', "PROTOCOL", 0, "See above (binary)", 0},
    {"connections", 'c', "N", 0, "Connections (16)", 0},
    {"depth", 'd', "N", 0, "Requests in flight on each connection (64)", 0},
    {"count", 'r', "N", 0, "Stop after N requests", 0},
    {"duration", 't', "SECONDS", 0, "Stop after this long (10, unless --count is given)", 0},
    {"rate", KEY_RATE, "N", 0, "Send N requests a second, and time each from when it was due", 0},
    {"names", KEY_NAMES, "N", 0, "Names that taken and lookup claim first (100000, or the file's)",
     0},
    {"file", 'f', "FILE", 0, "Take names from FILE, one a line; fresh ends with the last", 0},
    {"batch", KEY_BATCH, "N", 0, "IDs a request (1)", 0},
    {"namespace", 'n', "NS", 0, "Claim in NS, not in a new tenant default/dibs-bench-RANDOM", 0},
    {"timeout", KEY_TIMEOUT, "SECONDS", 0, "Fail after this long without a reply (30)", 0},
    {"json", KEY_JSON, NULL, 0, "Print JSON, with the histogram and each second's rate", 0},
    {0},
};

static uint64_t parse_number(const struct argp_state *state, const char *flag, const char *word,
                             uint64_t most)
{
    uint64_t number = 0;
    if (!text_to_number(text_of(word), &number) || number < 1 || number > most)
        argp_error(state, "--%s takes a whole number from 1 to %" PRIu64, flag, most);
    return number;
}

static const struct wire *parse_wire(const struct argp_state *state, const char *word)
{
    for (size_t i = 0; i < COUNT_OF(wires); i++)
        if (strcmp(word, wires[i]->name) == 0)
            return wires[i];
    char excerpt[TEXT_EXCERPT_SIZE];
    argp_error(state, "there is no protocol \"%s\"", text_excerpt(text_of(word), excerpt));
    return NULL;
}

static const struct workload *parse_workload(const struct argp_state *state, const char *word)
{
    for (size_t i = 0; i < WORKLOAD_END; i++)
        if (strcmp(word, workloads[i].name) == 0)
            return &workloads[i];
    char excerpt[TEXT_EXCERPT_SIZE];
    argp_error(state, "there is no workload \"%s\"", text_excerpt(text_of(word), excerpt));
    return NULL;
}

static const char *parse_namespace(const struct argp_state *state, const char *word)
{
    size_t length = 0;
    while (word[length] > ' ' && word[length] <= '~')
        length++;
    if (length == 0 || length > WIRE_NAMESPACE_SIZE || word[length] != '\0')
        argp_error(state, "--namespace takes printable ASCII, such as default/trial");
    return word;
}

// A flag that would change nothing is refused, lest a figure be taken for what it is not.
static void check_together(const struct argp_state *state, const struct options *options)
{
    bool takes_ids = options->workload == &workloads[WORKLOAD_IDS];
    if (!options->workload)
        argp_error(state, "name a workload, such as fresh");
    else if (options->batch > 1 && !takes_ids)
        argp_error(state, "--batch is for the workload ids");
    else if (options->file && takes_ids)
        argp_error(state, "the workload ids has no use for --file");
    else if (options->names > 0 && !options->workload->preloads)
        argp_error(state, "--names is for workloads that claim names first; give --count");
}

static error_t parse_flag(int key, char *word, struct argp_state *state)
{
    struct options *options = state->input;
    switch (key) {
    case 's':
        options->server = word;
        break;
    case 'p':
        options->wire = parse_wire(state, word);
        break;
    case 'c':
        options->connections = parse_number(state, "connections", word, MOST_CONNECTIONS);
        break;
    case 'd':
        options->depth = parse_number(state, "depth", word, UINT16_MAX);
        break;
    case 'r':
        options->count = parse_number(state, "count", word, NAMES_MADE_UP);
        break;
    case 't':
        options->seconds = parse_number(state, "duration", word, TALLY_SECONDS);
        break;
    case 'f':
        options->file = word;
        break;
    case 'n':
        options->namespace = parse_namespace(state, word);
        break;
    case KEY_NAMES:
        options->names = parse_number(state, "names", word, NAMES_MADE_UP);
        break;
    case KEY_BATCH:
        options->batch = parse_number(state, "batch", word, LIMIT_IDS);
        break;
    case KEY_RATE:
        options->rate = parse_number(state, "rate", word, NS_PER_S);
        break;
    case KEY_TIMEOUT:
        options->timeout_s = parse_number(state, "timeout", word, TALLY_SECONDS);
        break;
    case KEY_JSON:
        options->json = true;
        break;
    case ARGP_KEY_ARG:
        if (options->workload)
            argp_error(state, "name only one workload");
        options->workload = parse_workload(state, word);
        break;
    case ARGP_KEY_END:
        check_together(state, options);
        break;
    default:
        return ARGP_ERR_UNKNOWN;
    }
    return 0;
}

// Lists the workloads and protocols from their tables. argp frees the result.
static char *extend_help(int key, const char *text, void *input)
{
    (void)input;
    char *help = NULL;
    size_t size = 0;
    FILE *out = key == ARGP_KEY_HELP_PRE_DOC ? open_memstream(&help, &size) : NULL;
    if (!out)
        return (char *)text;
    (void)fprintf(out, "%s\n\nWorkloads:\n", text);
    for (size_t i = 0; i < WORKLOAD_END; i++)
        (void)fprintf(out, "  %-8s %s\n", workloads[i].name, workloads[i].summary);
    (void)fprintf(out, "\nProtocols:");
    for (size_t i = 0; i < COUNT_OF(wires); i++)
        (void)fprintf(out, "\n  %-8s %s", wires[i]->name, wires[i]->summary);
    (void)fclose(out);
    return help;
}

struct options options_parse(int count, char **words)
{
    static const struct argp parser = {
        .options = flags,
        .parser = parse_flag,
        .args_doc = "WORKLOAD",
        .doc = "Load a server, and check every answer.\v"
               "The names that it claims stay in the store. It exits 0 if every answer was right, "
               "1 for a wrong one, 2 for wrong usage and 3 if the run failed.",
        .help_filter = extend_help,
    };
    struct options options = {
        .wire = &wire_binary,
        .server = "127.0.0.1:7420",
        .connections = 16,
        .depth = 64,
        .batch = 1,
        .timeout_s = 30,
    };
    argp_err_exit_status = EXIT_USAGE;
    argp_program_version = "dibs-bench " DIBS_VERSION;
    argp_parse(&parser, count, words, 0, NULL, &options);
    return options;
}
