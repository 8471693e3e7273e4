// How --memory is divided at start (P8).
#pragma once

#include "storage/store.h"

struct budget {
    struct store_sizes store;
    size_t front;       // of each core
    size_t connections; // how many there is memory for
    size_t tls;
};

MUST_CHECK enum status budget_divide(struct budget *budget, size_t memory, unsigned core_count,
                                     unsigned shard_count, bool has_tls, struct fault *fault);
