// What a run has measured: its replies, by latency and by second.
#pragma once

#include "core/base.h"

#define NS_PER_S UINT64_C(1000000000)

enum {
    TALLY_PRECISION_BITS = 7, // a latency is kept to better than 1%
    TALLY_BUCKETS = (65 - TALLY_PRECISION_BITS) << TALLY_PRECISION_BITS,
    TALLY_SECONDS = 86400, // the longest run
};

// Starts zeroed. Too large for a stack.
struct tally {
    uint64_t replies;
    uint64_t elapsed_ns; // at the last reply
    uint64_t longest_ns;
    uint64_t by_latency[TALLY_BUCKETS];
    uint64_t by_second[TALLY_SECONDS];
};

// Counts a reply. Both times are since the start of the run.
void tally_add(struct tally *tally, uint64_t sent_ns, uint64_t answered_ns);

// The latency that `share` of the replies, from 0 to 1, kept within.
uint64_t tally_latency_ns(const struct tally *tally, double share);

// The greatest latency that falls in a bucket.
uint64_t tally_bucket_top_ns(size_t bucket);

// The last, unfinished second is left out.
size_t tally_whole_seconds(const struct tally *tally);
