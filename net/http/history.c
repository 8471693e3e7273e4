#include "net/http/history.h"

void history_open(struct history *history, unsigned shard_count, uint64_t now_us)
{
    *history = (struct history){.shard_count = shard_count,
                                .meters = allocate_zeroed(shard_count, sizeof(struct meter)),
                                .last_us = now_us};
}

void history_close(struct history *history)
{
    free(history->meters);
}

void history_note(struct history *history, const struct answers *answers, uint64_t now_us)
{
    struct meter since = {0};
    for (unsigned shard = 0; shard < history->shard_count; shard++) {
        const struct shard_report *report = answers->shards[shard];
        if (report == NULL)
            continue;
        meter_add(&since, &report->meter);
        meter_subtract(&since, &history->meters[shard]);
        history->meters[shard] = report->meter;
    }
    history->points[history->count++ % HISTORY_POINTS] = (struct point){
        .at_us = now_us,
        .span_us = now_us - history->last_us,
        .requests = since.requests,
        .refusals = since.refusals,
        .errors = since.errors,
        .p50_us = meter_latency_us(&since, 0.5),
        .p99_us = meter_latency_us(&since, 0.99),
    };
    history->last_us = now_us;
}

json_t *history_to_json(const struct history *history, uint64_t now_us)
{
    json_t *points = json_array();
    for (uint64_t i = history->count - min_u64(history->count, HISTORY_POINTS); i < history->count;
         i++) {
        const struct point *point = &history->points[i % HISTORY_POINTS];
        json_array_append_new(
            points, json_pack("[IIIIIII]", (json_int_t)((now_us - point->at_us) / US_PER_MS),
                              (json_int_t)(point->span_us / US_PER_MS), (json_int_t)point->requests,
                              (json_int_t)point->refusals, (json_int_t)point->errors,
                              (json_int_t)point->p50_us, (json_int_t)point->p99_us));
    }
    return points;
}
