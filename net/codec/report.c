#include "net/codec/report.h"

#include "core/ranges/overview.h"

#define MS_PER_DAY UINT64_C(86400000)

enum {
    CLIENTS_SHOWN = 32
};

static json_t *shard_to_json(const struct node *node, unsigned shard,
                             const struct shard_report *report)
{
    // clang-format off
    json_t *json = json_pack(
        "{s:i, s:i, s:I, s:s, s:I, s:I, s:I, s:b, s:I}",
        "shard", shard, "core", node_core_of(node, shard), "worker", (json_int_t)report->worker,
        "state", report->serving ? "serving" : "out-of-service",
        "names", (json_int_t)report->tally.names, "spills", (json_int_t)report->spills,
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

static void add_to_total(struct shard_report *total, const struct shard_report *report)
{
    total->tally.names += report->tally.names;
    total->tally.reservations += report->tally.reservations;
    total->endings.confirmed += report->endings.confirmed;
    total->endings.expired += report->endings.expired;
    total->endings.cancelled += report->endings.cancelled;
    total->serving &= report->serving;
    total->closed |= report->closed;
    total->sagas += report->sagas;
    total->holds += report->holds;
    total->oldest_unswept_ms = max_u64(total->oldest_unswept_ms, report->oldest_unswept_ms);
    total->clock_ms = max_u64(total->clock_ms, report->clock_ms);
    total->held_leap_ms = max_u64(total->held_leap_ms, report->held_leap_ms);
    total->clock_steps_back = max_u64(total->clock_steps_back, report->clock_steps_back);
}

static bool has_given(const struct side *side, uint64_t epoch)
{
    return side->epoch > epoch || (side->epoch == epoch && side->state >= DEPARTURE_GIVING);
}

static bool has_taken(const struct side *side, uint64_t epoch)
{
    return side->epoch > epoch || (side->epoch == epoch && side->state >= ARRIVAL_TAKEN);
}

// Shards report at different moments, so a range that changed hands between two is counted by both,
// or by neither.
static void count_moves_once(struct tally *total, const struct shard_report *const *reports,
                             unsigned count)
{
    for (unsigned shard = 0; shard < count; shard++) {
        const struct side *out = &reports[shard]->departure;
        const struct side *in = &reports[shard]->arrival;
        if (has_given(out, out->epoch) && reports[out->peer]->serving &&
            !has_taken(&reports[out->peer]->arrival, out->epoch))
            tally_add(total, out->tally, 1);
        if (has_taken(in, in->epoch) && reports[in->peer]->serving &&
            !has_given(&reports[in->peer]->departure, in->epoch))
            tally_add(total, in->tally, -1);
    }
}

void report_sum(struct shard_report *total, const struct charter *charter,
                const struct shard_report *const *reports)
{
    *total = (struct shard_report){.serving = true, .clock_ms = charter->ids.epoch_ms};
    for (unsigned shard = 0; shard < charter->shard_count; shard++)
        add_to_total(total, reports[shard]);
    count_moves_once(&total->tally, reports, charter->shard_count);
}

static json_t *status_to_json(const struct node *node, struct request *first)
{
    const struct shard_report *reports[LIMIT_CORES];
    json_t *shards = json_array();
    struct request *request = first;
    for (unsigned shard = 0; shard < node->charter->shard_count;
         shard++, request = request->next_reply) {
        reports[shard] = request_report(request);
        json_array_append_new(shards, shard_to_json(node, shard, reports[shard]));
    }
    struct shard_report total;
    report_sum(&total, node->charter, reports);
    // clang-format off
    return json_pack(
        "{s:s, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:i, s:I, s:o, s:{s:I, s:I}, s:o}",
        "version", DIBS_VERSION, "names", (json_int_t)total.tally.names,
        "reservations", (json_int_t)total.tally.reservations,
        "confirmed", (json_int_t)total.endings.confirmed,
        "expired", (json_int_t)total.endings.expired,
        "cancelled", (json_int_t)total.endings.cancelled,
        "oldest_unswept_ms", (json_int_t)total.oldest_unswept_ms,
        "unfinished_sagas", (json_int_t)total.sagas, "holds", (json_int_t)total.holds,
        "cores", node->core_count, "memory", (json_int_t)node->memory,
        "id", ids_to_json(node->charter, total.clock_ms),
        "clock", "held_leap_ms", (json_int_t)total.held_leap_ms,
                 "steps_back", (json_int_t)total.clock_steps_back,
        "shards", shards);
    // clang-format on
}

static json_t *client_to_json(const struct catalog *catalog, const struct client_row *row)
{
    const uint64_t *counts = row->counts;
    uint64_t ended = counts[CLIENT_CONFIRMED] + counts[CLIENT_EXPIRED] + counts[CLIENT_CANCELLED];
    struct text space = catalog_at(catalog, row->space)->name;
    char name[TEXT_ESCAPED_SIZE(LIMIT_CLIENT)];
    // clang-format off
    return json_pack("{s:s%, s:s, s:I, s:I, s:I, s:I, s:I}",
                     "namespace", space.bytes, space.length,
                     "client", text_escape(client_name(row), name),
                     "live", (json_int_t)(max_u64(counts[CLIENT_RESERVED], ended) - ended),
                     "reserved", (json_int_t)counts[CLIENT_RESERVED],
                     "confirmed", (json_int_t)counts[CLIENT_CONFIRMED],
                     "expired", (json_int_t)counts[CLIENT_EXPIRED],
                     "cancelled", (json_int_t)counts[CLIENT_CANCELLED]);
    // clang-format on
}

// Each shard sees a like share of a client's names, so their lists agree at the top.
static json_t *clients_to_json(const struct node *node, struct request *first)
{
    struct client_row rows[2 * CLIENTS_REPORTED] = {0};
    struct request *request = first;
    for (unsigned shard = 0; shard < first->parts; shard++, request = request->next_reply) {
        clients_merge(rows, request_report(request)->clients);
    }
    json_t *clients = json_array();
    for (size_t i = 0; i < CLIENTS_SHOWN && rows[i].length > 0; i++)
        json_array_append_new(clients, client_to_json(node->charter->catalog, &rows[i]));
    return json_pack("{s:o}", "clients", clients);
}

char *report_as_json(const struct node *node, struct request *first)
{
    bool partial = false;
    struct request *request = first;
    for (unsigned shard = 0; shard < first->parts; shard++, request = request->next_reply) {
        struct shard_report *report = request_report(request);
        if (request->status != STATUS_OK) {
            uint64_t worker = report->worker;
            memset(report, 0, report_size(first->op));
            report->worker = worker;
            fault_describe(&report->problem, "%s", request->message);
        }
        partial |= !report->serving; // P7
    }
    json_t *json =
        first->op == OP_TOPCLIENTS ? clients_to_json(node, first) : status_to_json(node, first);
    if (first->op != OP_TOPCLIENTS)
        json_object_update_new(
            json, overview_of_closure(&node->charter->map->closed, node->charter->catalog));
    json_object_set_new(json, "partial", json_boolean(partial));
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return text;
}
