#include "net/codec/report.h"

#include <jansson.h>

#define MS_PER_DAY UINT64_C(86400000)

static json_t *shard_to_json(const struct node *node, unsigned shard,
                             const struct shard_report *report)
{
    // clang-format off
    json_t *json = json_pack(
        "{s:i, s:i, s:I, s:s, s:I, s:I, s:I, s:b, s:I}",
        "shard", shard, "core", node_core_of(node, shard), "worker", (json_int_t)report->worker,
        "state", report->serving ? "serving" : "out-of-service",
        "names", (json_int_t)report->names, "spills", (json_int_t)report->spills,
        "cold_reads", (json_int_t)report->cold_reads, "filter_ready", report->filter_ready,
        "filter_rebuilds", (json_int_t)report->filter_rebuilds);
    // clang-format on
    if (!report->serving)
        json_object_set_new(json, "problem", json_string(report->problem.text));
    return json;
}

static json_t *ids_to_json(const struct charter *charter, uint64_t now_ms)
{
    const struct id_layout *ids = &charter->ids;
    uint64_t end_ms = id_layout_end_ms(ids);
    uint64_t workers = charter->last_worker - charter->first_worker + 1;
    // clang-format off
    return json_pack("{s:I, s:[iii], s:I, s:I}", "epoch_ms", (json_int_t)ids->epoch_ms,
                     "bits", ids->time_bits, ids->worker_bits, ids->sequence_bits,
                     "days_left", (json_int_t)((end_ms - min_u64(now_ms, end_ms)) / MS_PER_DAY),
                     "spare_workers", (json_int_t)(workers - charter->shard_count));
    // clang-format on
}

char *report_as_json(const struct node *node, struct request *first)
{
    struct shard_report total = {.serving = true, .clock_ms = node->charter->ids.epoch_ms};
    json_t *shards = json_array();
    struct request *request = first;
    for (unsigned shard = 0; shard < first->parts; shard++, request = request->next_reply) {
        struct shard_report *report = request_report(request);
        if (request->status != STATUS_OK) {
            *report = (struct shard_report){.worker = report->worker};
            fault_describe(&report->problem, "%s", request->message);
        }
        json_array_append_new(shards, shard_to_json(node, shard, report));
        total.serving &= report->serving; // P7
        total.names += report->names;
        total.clock_ms = max_u64(total.clock_ms, report->clock_ms);
        total.held_leap_ms = max_u64(total.held_leap_ms, report->held_leap_ms);
        total.clock_steps_back = max_u64(total.clock_steps_back, report->clock_steps_back);
    }
    // clang-format off
    json_t *json = json_pack(
        "{s:s, s:I, s:i, s:b, s:i, s:I, s:o, s:{s:I, s:I}, s:o}",
        "version", DIBS_VERSION, "names", (json_int_t)total.names, "reservations", 0,
        "partial", !total.serving, "cores", node->core_count, "memory", (json_int_t)node->memory,
        "id", ids_to_json(node->charter, total.clock_ms),
        "clock", "held_leap_ms", (json_int_t)total.held_leap_ms,
                 "steps_back", (json_int_t)total.clock_steps_back,
        "shards", shards);
    // clang-format on
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return text;
}
