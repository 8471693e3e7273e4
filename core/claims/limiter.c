#include "core/claims/limiter.h"

#include "core/hash.h"
#include "core/memory.h"

#include <sched.h>
#include <stdatomic.h>

#define NS_PER_MS UINT64_C(1000000)

enum {
    WAYS = 7, // with the lock and the time, two cache lines
    STALE_MOST_MS = 1000,
};

struct bucket {
    uint64_t client; // its hash
    uint64_t full_at_ns;
};

struct set {
    _Alignas(64) atomic_bool locked;
    uint64_t now_ms;
    struct bucket buckets[WAYS];
};

struct limiter {
    uint64_t seed;
    size_t set_count;
    struct set sets[];
};

struct limiter *limiter_new(size_t size, uint64_t seed)
{
    struct limiter *limiter = memset(allocate_aligned(_Alignof(struct limiter), size), 0, size);
    limiter->seed = seed;
    limiter->set_count = (size - sizeof *limiter) / sizeof(struct set);
    return limiter;
}

// A stranger gets the fullest bucket, so those who are near their limit are forgotten last.
static struct bucket *lock_bucket(struct limiter *limiter, uint16_t space, struct text client,
                                  struct set **locked)
{
    uint64_t hash = hash_bytes(client.bytes, client.length, limiter->seed + space);
    struct set *set = *locked = &limiter->sets[hash % limiter->set_count];
    while (atomic_exchange_explicit(&set->locked, true, memory_order_acquire))
        (void)sched_yield();
    struct bucket *fullest = set->buckets;
    for (struct bucket *bucket = set->buckets; bucket < set->buckets + WAYS; bucket++) {
        if (bucket->client == hash)
            return bucket;
        if (bucket->full_at_ns < fullest->full_at_ns)
            fullest = bucket;
    }
    *fullest = (struct bucket){.client = hash};
    return fullest;
}

static void unlock(struct set *set)
{
    atomic_store_explicit(&set->locked, false, memory_order_release);
}

static uint64_t refill_ns(struct rate rate, uint64_t count)
{
    return rate.period_ms * NS_PER_MS / rate.count * count;
}

uint64_t limiter_take(struct limiter *limiter, uint16_t space, struct text client, struct rate rate,
                      unsigned count, uint64_t now_ms)
{
    struct set *set;
    struct bucket *bucket = lock_bucket(limiter, space, client, &set);
    // A core reads the time once a turn, so another may have been here with a later reading.
    if (now_ms > set->now_ms || set->now_ms - now_ms > STALE_MOST_MS)
        set->now_ms = now_ms;
    uint64_t now_ns = set->now_ms * NS_PER_MS;
    uint64_t empty_ns = now_ns + refill_ns(rate, rate.count);
    // A bucket is never less than empty, even after the rate has been raised.
    bucket->full_at_ns = min_u64(max_u64(bucket->full_at_ns, now_ns), empty_ns);
    uint64_t wanted_ns = bucket->full_at_ns + refill_ns(rate, count);
    if (wanted_ns <= empty_ns)
        bucket->full_at_ns = wanted_ns;
    unlock(set);
    return wanted_ns <= empty_ns ? 0 : (wanted_ns - empty_ns + NS_PER_MS - 1) / NS_PER_MS;
}

void limiter_refund(struct limiter *limiter, uint16_t space, struct text client, struct rate rate,
                    unsigned count)
{
    struct set *set;
    struct bucket *bucket = lock_bucket(limiter, space, client, &set);
    bucket->full_at_ns -= min_u64(bucket->full_at_ns, refill_ns(rate, count));
    unlock(set);
}
