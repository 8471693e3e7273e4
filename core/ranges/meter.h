// What a shard has been asked in one window of time. On the shard's thread.
#pragma once

#include "core/request.h"

enum {
    METER_BUCKETS = 48, // two for each doubling of the microseconds
    METER_SAMPLES = 256,
    METER_KEY_MOST = 112,
};

struct meter {
    uint64_t requests;
    uint64_t refusals;
    uint64_t errors;
    uint32_t latencies[METER_BUCKETS];
};

static inline void meter_note(struct meter *meter, enum status status, uint32_t latency_us)
{
    meter->requests++;
    meter->refusals += status == STATUS_NO;
    meter->errors += status > STATUS_NO;
    unsigned top = 31 - (unsigned)__builtin_clz(latency_us | 2);
    meter->latencies[min_u64(2 * top + (latency_us >> (top - 1) & 1), METER_BUCKETS - 1)]++;
}

void meter_add(struct meter *total, const struct meter *meter);
// The middle of the bucket that holds that share of the requests. 0 if there were none.
uint64_t meter_latency_us(const struct meter *meter, double share);

struct sample {
    uint64_t hash;
    size_t key_length;
    char key[METER_KEY_MOST]; // as much as fits
};

// A fair sample of the requests, which thins out as more come. All zeroes is an empty one.
struct samples {
    size_t count;
    unsigned halvings;
    uint64_t skip;
    uint64_t random;
    struct sample samples[METER_SAMPLES];
};

void samples_take(struct samples *samples, const struct request *request);

static inline void samples_note(struct samples *samples, const struct request *request)
{
    if (samples->skip-- == 0)
        samples_take(samples, request);
}

// Sorts the samples by hash into `to`, and starts afresh.
void samples_close_window(struct samples *samples, struct samples *to);
