// What a shard has been asked over some time. On the shard's thread.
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
    uint64_t failures; // the errors that are the daemon's doing, and not the request's
    uint64_t latency_us;
    uint64_t latencies[METER_BUCKETS];
};

static inline void meter_note(struct meter *meter, enum status status, uint32_t latency_us)
{
    meter->requests++;
    if (status != STATUS_OK) {
        meter->refusals += status == STATUS_NO;
        meter->errors += status > STATUS_NO;
        meter->failures += status == STATUS_TRYAGAIN || status == STATUS_UNAVAILABLE;
    }
    meter->latency_us += latency_us;
    unsigned top = 31 - (unsigned)__builtin_clz(latency_us | 2);
    meter->latencies[min_u64(2 * top + (latency_us >> (top - 1) & 1), METER_BUCKETS - 1)]++;
}

void meter_add(struct meter *total, const struct meter *meter);
// Takes off an earlier reading of the same meter.
void meter_subtract(struct meter *total, const struct meter *earlier);
// How many requests took less than 2 to that power of microseconds. The power is 2 to 23.
uint64_t meter_count_below(const struct meter *meter, unsigned power);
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
