// The microbenchmarks, by the layer that they time. Each asserts that it got the right results.
#pragma once

#include "bench/micro/shim.h"

enum {
    BATCH = 256 // operations between two calls into the shim; also how far ahead a shard prefetches
};

void suite_add_core(void);
void suite_add_storage(void);
void suite_add_codecs(void);
