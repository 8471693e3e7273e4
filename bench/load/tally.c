#include "bench/load/tally.h"

// Each power of two has the same number of buckets.
static size_t bucket_of(uint64_t ns)
{
    unsigned top_bit = 63 - (unsigned)__builtin_clzll(ns | 1U << TALLY_PRECISION_BITS);
    size_t shift = top_bit - TALLY_PRECISION_BITS;
    return (shift << TALLY_PRECISION_BITS) + (ns >> shift);
}

uint64_t tally_bucket_top_ns(size_t bucket)
{
    size_t shift = max_u64(bucket >> TALLY_PRECISION_BITS, 1) - 1;
    return ((bucket - (shift << TALLY_PRECISION_BITS) + 1) << shift) - 1;
}

void tally_add(struct tally *tally, uint64_t sent_ns, uint64_t answered_ns)
{
    tally->replies++;
    tally->elapsed_ns = answered_ns;
    tally->longest_ns = max_u64(tally->longest_ns, answered_ns - sent_ns);
    tally->by_latency[bucket_of(answered_ns - sent_ns)]++;
    if (answered_ns < TALLY_SECONDS * NS_PER_S)
        tally->by_second[answered_ns / NS_PER_S]++;
}

uint64_t tally_latency_ns(const struct tally *tally, double share)
{
    uint64_t seen = 0;
    for (size_t bucket = 0; bucket < TALLY_BUCKETS; bucket++) {
        seen += tally->by_latency[bucket];
        if (seen > 0 && (double)seen >= share * (double)tally->replies)
            return min_u64(tally_bucket_top_ns(bucket), tally->longest_ns);
    }
    return 0;
}

size_t tally_whole_seconds(const struct tally *tally)
{
    return min_u64(tally->elapsed_ns / NS_PER_S, TALLY_SECONDS);
}
