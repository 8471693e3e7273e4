// The command line of dibs-bench.
#pragma once

#include "bench/load/workload.h"

enum {
    EXIT_WRONG_ANSWER = 1,
    EXIT_USAGE = 2,
    EXIT_CANNOT_TELL = 3,
};

// A string that was not given is NULL, and a number without a default 0.
struct options {
    const struct workload *workload;
    const struct wire *wire;
    const char *server;
    const char *namespace;
    const char *file;
    uint64_t connections;
    uint64_t depth;
    uint64_t count;
    uint64_t seconds;
    uint64_t rate;
    uint64_t names;
    uint64_t batch;
    uint64_t timeout_s;
    bool json;
};

// Ends the process after --help or wrong usage.
struct options options_parse(int count, char **words);
