#include "core/ranges/meter.h"

#include <stdlib.h>

void meter_add(struct meter *total, const struct meter *meter)
{
    total->requests += meter->requests;
    total->refusals += meter->refusals;
    total->errors += meter->errors;
    for (size_t i = 0; i < METER_BUCKETS; i++)
        total->latencies[i] += meter->latencies[i];
}

uint64_t meter_latency_us(const struct meter *meter, double share)
{
    uint64_t seen = 0;
    for (unsigned i = 0; i < METER_BUCKETS && meter->requests > 0; i++)
        if ((double)(seen += meter->latencies[i]) >= share * (double)meter->requests)
            return ((uint64_t)(i % 2 == 0 ? 5 : 7) << i / 2) / 4;
    return 0;
}

void samples_take(struct samples *samples, const struct request *request)
{
    struct sample *sample = &samples->samples[samples->count++];
    sample->hash = request->hash;
    sample->key_length = min_u64(request->key_length, METER_KEY_MOST);
    memcpy(sample->key, request->bytes, sample->key_length);
    if (samples->count == METER_SAMPLES) {
        samples->halvings++;
        samples->count /= 2;
        for (size_t i = 0; i < samples->count; i++)
            samples->samples[i] = samples->samples[2 * i + random_next(&samples->random) % 2];
    }
    // At random, so as not to fall in step with a client's pattern.
    samples->skip = random_next(&samples->random) % ((UINT64_C(2) << samples->halvings) - 1);
}

static int compare_samples(const void *left, const void *right)
{
    const struct sample *a = left;
    const struct sample *b = right;
    return (a->hash > b->hash) - (a->hash < b->hash);
}

void samples_close_window(struct samples *samples, struct samples *to)
{
    to->count = samples->count;
    memcpy(to->samples, samples->samples, samples->count * sizeof *to->samples);
    qsort(to->samples, to->count, sizeof *to->samples, compare_samples);
    samples->count = samples->skip = samples->halvings = 0;
}
