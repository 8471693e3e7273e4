// What TOP shows.
#include "core/ranges/overview.h"

#include <unicode/ustring.h>

enum {
    NAMES_SHOWN = 16
};

struct hot_name {
    const struct sample *sample;
    unsigned shard;
    uint64_t requests;
};

static json_t *load_to_json(unsigned shard, const struct meter *meter)
{
    // clang-format off
    return json_pack("{s:i, s:I, s:I, s:I, s:I, s:I}", "shard", shard,
                     "requests", (json_int_t)meter->requests,
                     "refusals", (json_int_t)meter->refusals, "errors", (json_int_t)meter->errors,
                     "p50_us", (json_int_t)meter_latency_us(meter, 0.5),
                     "p99_us", (json_int_t)meter_latency_us(meter, 0.99));
    // clang-format on
}

// A tenant is any bytes, and a sample may end within a character.
static json_t *text_to_json(struct text text)
{
    UChar units[METER_KEY_MOST];
    char bytes[3 * METER_KEY_MOST];
    int32_t length = 0;
    UErrorCode error = U_ZERO_ERROR;
    u_strFromUTF8WithSub(units, METER_KEY_MOST, &length, text.bytes, (int32_t)text.length, 0xfffd,
                         NULL, &error);
    u_strToUTF8(bytes, sizeof bytes, &length, units, length, &error);
    for (int32_t i = 0; i < length; i++)
        if (bytes[i] == '\0')
            bytes[i] = '?';
    return json_stringn(bytes, (size_t)length);
}

static json_t *name_to_json(const struct catalog *catalog, const struct hot_name *hot)
{
    struct text rest = {hot->sample->key, hot->sample->key_length};
    struct text space = catalog_at(catalog, key_namespace(rest))->name;
    size_t tenant_length = (unsigned char)text_take(&rest, KEY_TENANT_AT).bytes[KEY_TENANT_AT - 1];
    struct text tenant = text_take(&rest, min_u64(tenant_length, rest.length));
    // clang-format off
    return json_pack("{s:s%, s:o, s:o, s:o, s:i, s:I}", "namespace", space.bytes, space.length,
                     "tenant", text_to_json(tenant), "name", text_to_json(rest),
                     "hash", overview_hash(hot->sample->hash), "shard", hot->shard,
                     "requests", (json_int_t)hot->requests);
    // clang-format on
}

static void rank(struct hot_name hottest[NAMES_SHOWN], struct hot_name name)
{
    for (size_t i = 0; i < NAMES_SHOWN; i++) {
        if (name.requests > hottest[i].requests) {
            struct hot_name cooler = hottest[i];
            hottest[i] = name;
            name = cooler;
        }
    }
}

static void find_hottest(struct hot_name hottest[NAMES_SHOWN], unsigned shard,
                         const struct samples *samples, uint64_t requests)
{
    for (size_t first = 0, end = 0; first < samples->count; first = end) {
        while (end < samples->count && samples->samples[end].hash == samples->samples[first].hash)
            end++;
        // One sample out of many requests shows nothing.
        if (end - first > 1 || requests <= samples->count)
            rank(hottest, (struct hot_name){&samples->samples[first], shard,
                                            (end - first) * requests / samples->count});
    }
}

json_t *overview_of_load(const struct director *director)
{
    unsigned shard_count = director->charter->shard_count;
    json_t *shards = json_array();
    json_t *ranges = json_array();
    struct hot_name hottest[NAMES_SHOWN] = {0};
    for (unsigned shard = 0; shard < shard_count; shard++) {
        const struct survey *survey = round_survey(&director->window, shard);
        if (survey == NULL)
            continue;
        struct meter load = survey_load(survey);
        json_array_append_new(shards, load_to_json(shard, &load));
        for (const struct plot *plot = survey->plots; plot < survey->plots + survey->plot_count;
             plot++)
            json_array_append_new(
                ranges, overview_interval(plot->interval, load_to_json(shard, &plot->meter)));
        find_hottest(hottest, shard, survey_samples(survey), load.requests);
    }
    json_t *names = json_array();
    for (size_t i = 0; i < NAMES_SHOWN && hottest[i].requests > 0; i++)
        json_array_append_new(names, name_to_json(director->charter->catalog, &hottest[i]));
    // clang-format off
    return json_pack("{s:b, s:I, s:o, s:o, s:o}",
                     "partial", round_is_partial(&director->window, shard_count),
                     "window_ms", (json_int_t)(director->window_us / US_PER_MS),
                     "shards", shards, "ranges", ranges, "names", names);
    // clang-format on
}
