// The loop, on one io_uring. Every connection keeps `depth` requests in flight; with a `rate`,
// requests leave by a timetable instead, however slowly they are answered.
#pragma once

#include "bench/load/tally.h"
#include "bench/load/workload.h"

#include <netdb.h>

// One run. It stops asking at `count` requests or after `seconds`, whichever comes first.
// With a rate, only `count` ends it, so that no late request is left out.
struct plan {
    const struct addrinfo *server;
    const struct wire *wire;
    const struct workload *workload;
    const struct material *material;
    struct text namespace;
    uint64_t connections;
    uint64_t depth;
    uint64_t count;
    uint64_t seconds;
    uint64_t rate;      // requests a second; 0 for as many as the server takes
    uint64_t timeout_s; // how long the server may leave every connection waiting
};

// Returns once every request has its reply. STATUS_NO means that one of them was wrong.
MUST_CHECK enum status loop_run(const struct plan *plan, struct tally *tally, struct fault *fault);
