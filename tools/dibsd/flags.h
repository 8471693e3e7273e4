// dibsd's commands and flags, each declared once for the command line, the config file and --help.
#pragma once

#include "core/text.h"

#include <err.h>

enum {
    EXIT_USAGE = 2
};
#define USAGE_ERROR(...) errx(EXIT_USAGE, __VA_ARGS__)

#define DEFAULT_LISTEN "127.0.0.1:7420"
#define DEFAULT_HTTP "127.0.0.1:7421"
#define DEFAULT_MEMORY "1G"

enum verb {
    VERB_INIT,
    VERB_SERVE,
    VERB_RESTORE,
    VERB_CHECK,
    VERB_COUNT,
};

struct verb_info {
    const char *name;
    const char *operands;
    const char *summary;
    const char *details;
};

enum flag {
    FLAG_DATA,
    FLAG_CONFIG,
    FLAG_FROM,
    FLAG_BACKUP,
    FLAG_ID_EPOCH,
    FLAG_ID_BITS,
    FLAG_ID_WORKERS,
    FLAG_LISTEN,
    FLAG_UNIX,
    FLAG_HTTP,
    FLAG_TLS_CERT,
    FLAG_TLS_KEY,
    FLAG_INSECURE_NO_TLS,
    FLAG_INSECURE_NO_TOKENS,
    FLAG_CPUS,
    FLAG_MEMORY,
    FLAG_COUNT,
};

struct flag_info {
    const char *name;
    const char *value; // what its value is called; NULL for a switch
    uint64_t verbs;    // a bit for each that takes it
    const char *help;
    bool one_off; // it is about one run, so the config file may not have it
};

// What was said of a flag.
struct setting {
    const char *value; // NULL if nothing, or if a switch is off
    unsigned line;     // in the config file; 0 for the command line
};

extern const struct verb_info verb_table[VERB_COUNT];
extern const struct flag_info flag_table[FLAG_COUNT];

static inline bool verb_takes(enum verb verb, enum flag flag)
{
    return flag_table[flag].verbs & 1U << verb;
}

// Prints the help of a command, or with VERB_COUNT that of the program.
void flags_help(enum verb verb);
