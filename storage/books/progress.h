// A shard's state apart from its records, as of one batch. Each batch carries it, and so does the
// marker. It is stored as 16 little-endian words, in the order of the members; the rest are 0.
#pragma once

#include "core/bytes.h"
#include "core/claims/ledger.h"

struct progress {
    uint64_t sequence; // of the batch; the first is 1
    uint64_t id_ceiling;
    uint64_t clock_ms;
    struct tally tally;
    struct endings endings;
};

enum {
    PROGRESS_SIZE = 128
};
_Static_assert(sizeof(struct progress) <= PROGRESS_SIZE, "the format has no room for more");
