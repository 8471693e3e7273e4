// dibsd's command line. Wrong usage ends the process with status 2.
#pragma once

#include "core/charter.h"

enum verb {
    VERB_INIT,
    VERB_SERVE,
};

struct options {
    enum verb verb;
    const char *data;
    struct charter charter; // init: the ID layout and the workers
    const char *listen;
    size_t memory;
    unsigned cpus[LIMIT_CORES];
    unsigned core_count;
};

void options_parse(struct options *options, int argc, char **argv, uint64_t now_ms);
