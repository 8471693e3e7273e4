// What dibsd was asked to do, on its command line and in its config file. Wrong usage ends the
// process with status 2.
#pragma once

#include "core/charter.h"
#include "tools/dibsd/config.h"

struct options {
    enum verb verb;
    struct setting settings[FLAG_COUNT];
    struct config config;
    const char *data;
    struct charter charter; // init: the ID layout and the workers
    size_t memory;
    unsigned cpus[LIMIT_CORES];
    unsigned core_count;
};

void options_parse(struct options *options, int argc, char **argv, uint64_t now_ms);

static inline bool options_have(const struct options *options, enum flag flag)
{
    return options->settings[flag].value != NULL;
}

// An address to listen on, or NULL if it is "off".
const char *options_address(const struct options *options, enum flag flag, const char *fallback);

// A flag's value, which is "" for a switch that is on, or else `fallback`.
static inline const char *options_value(const struct options *options, enum flag flag,
                                        const char *fallback)
{
    return options_have(options, flag) ? options->settings[flag].value : fallback;
}
