#include "core/ranges/meter.h"

#include <stdlib.h>

static void add(struct meter *total, const struct meter *meter, int sign)
{
    total->requests += (uint64_t)sign * meter->requests;
    total->refusals += (uint64_t)sign * meter->refusals;
    total->errors += (uint64_t)sign * meter->errors;
    total->failures += (uint64_t)sign * meter->failures;
    total->latency_us += (uint64_t)sign * meter->latency_us;
    for (size_t i = 0; i < METER_BUCKETS; i++)
        total->latencies[i] += (uint64_t)sign * meter->latencies[i];
}

void meter_add(struct meter *total, const struct meter *meter)
{
    add(total, meter, 1);
}

void meter_subtract(struct meter *total, const struct meter *earlier)
{
    add(total, earlier, -1);
}

uint64_t meter_count_below(const struct meter *meter, unsigned power)
{
    uint64_t count = 0;
    for (unsigned i = 0; i < 2 * power; i++)
        count += meter->latencies[i];
    return count;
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
