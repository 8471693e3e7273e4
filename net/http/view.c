#include "net/http/view.h"

// Members are taken by name, so that one which is added to a document later is not shown to all.
static json_t *pick(const json_t *from, const char *const *keys)
{
    if (from == NULL)
        return json_null();
    json_t *picked = json_object();
    for (; *keys != NULL; keys++)
        json_object_set(picked, *keys, json_object_get(from, *keys)); // fails if there is none
    return picked;
}

#define PICK(from, ...) pick(from, (const char *const[]){__VA_ARGS__, NULL})

static json_t *shard_to_json(const struct readings *readings, unsigned shard, bool for_admin)
{
    const struct shard_report *report = readings->answers.shards[shard];
    const struct store_report *store = readings->answers.store;
    json_t *json = json_pack("{s:i, s:s}", "shard", shard, "state", readings_state_of(report));
    if (report != NULL && report->serving)
        json_object_set_new(json, "names", json_integer((json_int_t)report->tally.names));
    else if (report != NULL && for_admin)
        json_object_set_new(json, "problem", json_string(report->problem.text));
    if (store != NULL)
        json_object_set_new(json, "backlog",
                            json_integer((json_int_t)store->families[shard].backlog));
    return json;
}

static json_t *jobs_to_json(const json_t *document, bool for_admin)
{
    const json_t *all = json_object_get(document, "jobs");
    json_t *jobs = json_array();
    for (size_t i = 0; i < json_array_size(all); i++)
        json_array_append_new(jobs, PICK(json_array_get(all, i), "job", "kind", "state", "moves",
                                         "move", for_admin ? "message" : NULL));
    return jobs;
}

static json_t *totals_to_json(const struct readings *readings)
{
    const struct shard_report *total = readings->total;
    // clang-format off
    return json_pack("{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:b, s:b}",
                     "names", (json_int_t)total->tally.names,
                     "reservations", (json_int_t)total->tally.reservations,
                     "confirmed", (json_int_t)total->endings.confirmed,
                     "expired", (json_int_t)total->endings.expired,
                     "held_leap_ms", (json_int_t)total->held_leap_ms,
                     "connections", (json_int_t)readings->node.connections,
                     "resident_bytes", (json_int_t)readings->node.resident_bytes,
                     "budget_bytes", (json_int_t)readings->node.budget_bytes,
                     "closed", total->closed, "partial", readings->node.partial);
    // clang-format on
}

json_t *view_to_json(const struct readings *readings, const struct history *history, bool for_admin)
{
    json_t *const *documents = readings->answers.documents;
    json_t *shards = json_array();
    for (unsigned shard = 0; shard < readings->shard_count; shard++)
        json_array_append_new(shards, shard_to_json(readings, shard, for_admin));
    // clang-format off
    return json_pack(
        "{s:s, s:b, s:o, s:o, s:o, s:o, s:o, s:o, s:o}",
        "version", DIBS_VERSION, "admin", for_admin,
        "totals", totals_to_json(readings), "shards", shards,
        "map", PICK(documents[DOCUMENT_RANGES], "epoch", "balancer", "ranges", "move",
                    "quarantines"),
        "load", PICK(documents[DOCUMENT_TOP], "window_ms", "shards", "ranges",
                     for_admin ? "names" : NULL),
        "work", PICK(documents[DOCUMENT_JOBS], "audit", "audit_age_ms", "moves"),
        "jobs", jobs_to_json(documents[DOCUMENT_JOBS], for_admin),
        "history", history_to_json(history, instant_now().monotonic_us));
    // clang-format on
}
