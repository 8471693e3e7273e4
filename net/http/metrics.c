#include "net/http/metrics.h"

#include <inttypes.h>

// Where a metric is read. One that cannot be read is left out, since a 0 would pass for a fact, and
// for a reset of a counter.
enum source {
    SOURCE_NODE,
    SOURCE_TOTAL,
    SOURCE_STEWARD,
    SOURCE_AUDIT,
    SOURCE_STORE,
    // These have a sample for each shard.
    SOURCE_FAMILY,
    SOURCE_ANY_SHARD,
    SOURCE_ANSWERING_SHARD,
    SOURCE_SERVING_SHARD,
};

enum unit {
    UNIT_ONE,
    UNIT_FLAG,
    UNIT_MS, // shown in seconds
    UNIT_US, // likewise
    UNIT_LATENCIES,
};

struct metric {
    const char *name; // a counter's ends in _total
    enum source source;
    unsigned offset;
    enum unit unit;
    const char *help; // NULL in a further sample of the row above
    const char *label;
};

#define NODE(member) SOURCE_NODE, offsetof(struct node_readings, member)
#define TOTAL(member) SOURCE_TOTAL, offsetof(struct shard_report, member)
#define STEWARD(member) SOURCE_STEWARD, offsetof(struct steward_readings, member)
#define AUDIT(member) SOURCE_AUDIT, offsetof(struct audit_readings, member)
#define STORE(member) SOURCE_STORE, offsetof(struct store_report, member)
#define FAMILY(member) SOURCE_FAMILY, offsetof(struct family_report, member)
#define ANY_SHARD(member) SOURCE_ANY_SHARD, offsetof(struct shard_report, member)
#define SHARD(member) SOURCE_ANSWERING_SHARD, offsetof(struct shard_report, member)
#define SERVING(member) SOURCE_SERVING_SHARD, offsetof(struct shard_report, member)

// clang-format off
static const struct metric metrics[] = {
    {"start_time_seconds", NODE(started_ms), UNIT_MS,
     "When the daemon began to serve, in Unix time.", "version=\"" DIBS_VERSION "\""},
    {"shard_up", ANY_SHARD(serving), UNIT_FLAG,
     "Whether the shard answered in time and is in service.", NULL},
    {"steward_up", NODE(steward_up), UNIT_FLAG,
     "Whether the steward, which keeps the map and runs jobs, answered in time.", NULL},
    {"partial", NODE(partial), UNIT_FLAG, "Whether the totals miss a shard.", NULL},
    {"closed", TOTAL(closed), UNIT_FLAG, "Whether the store or any namespace is closed.", NULL},
    {"connections", NODE(connections), UNIT_ONE, "Open connections of clients.", NULL},

    {"requests_total", SHARD(meter.requests), UNIT_ONE,
     "Requests that the shard has answered.", NULL},
    {"refusals_total", SHARD(meter.refusals), UNIT_ONE,
     "Requests whose answer was no, such as a claim of a name that is taken.", NULL},
    {"errors_total", SHARD(meter.errors), UNIT_ONE,
     "Requests that the shard answered with an error.", NULL},
    {"failures_total", SHARD(meter.failures), UNIT_ONE,
     "The errors that were TRYAGAIN or UNAVAILABLE.", NULL},
    {"request_duration_seconds", SHARD(meter), UNIT_LATENCIES,
     "Time from reading a request to its durable answer.", NULL},

    {"names", TOTAL(tally.names), UNIT_ONE, "Claimed names.", NULL},
    {"shard_names", SERVING(tally.names), UNIT_ONE, "Claimed names in the shard's ranges.", NULL},
    {"reservations", TOTAL(tally.reservations), UNIT_ONE,
     "Reservations that have not ended, or await the sweep.", NULL},
    {"reservations_ended_total", SERVING(endings.confirmed), UNIT_ONE,
     "Reservations that have ended, over the store's life.", "how=\"confirmed\""},
    {"reservations_ended_total", SERVING(endings.expired), UNIT_ONE, NULL, "how=\"expired\""},
    {"reservations_ended_total", SERVING(endings.cancelled), UNIT_ONE, NULL, "how=\"cancelled\""},
    {"oldest_unswept_seconds", SERVING(oldest_unswept_ms), UNIT_MS,
     "How overdue the oldest record is that awaits the sweep.", NULL},
    {"unfinished_sagas", SERVING(sagas), UNIT_ONE,
     "Requests for several names that the shard leads and has not finished.", NULL},
    {"holds", SERVING(holds), UNIT_ONE, "Names that are held for an unfinished saga.", NULL},

    {"journal_writes_total", SHARD(journal.writes), UNIT_ONE,
     "Batches written to the journal.", NULL},
    {"journal_written_bytes_total", SHARD(journal.bytes), UNIT_ONE,
     "Bytes written to the journal.", NULL},
    {"journal_write_seconds_total", SHARD(journal.busy_us), UNIT_US,
     "Time for which a journal write was in flight.", NULL},
    {"journal_failures_total", SHARD(journal.failures), UNIT_ONE,
     "Journal writes that failed.", NULL},
    {"spills_total", SHARD(spills), UNIT_ONE, "Tables spilled into RocksDB.", NULL},
    {"chore_failing", SHARD(chore_failing), UNIT_FLAG,
     "Whether the last spill, recovery or preparation of a journal segment failed.", NULL},
    {"cold_reads_total", SHARD(cold_reads), UNIT_ONE, "Reads that had to ask RocksDB.", NULL},
    {"filter_ready", SERVING(filter_ready), UNIT_FLAG,
     "Whether the filter is loaded, which spares fresh names a cold read.", NULL},
    {"compaction_backlog_files", FAMILY(backlog), UNIT_ONE,
     "Spilled files that await compaction. Spills wait at 48.", NULL},
    {"compactions_running", STORE(compactions), UNIT_ONE, "Compactions under way.", NULL},
    {"stored_bytes", FAMILY(bytes), UNIT_ONE, "Size of the shard's files in RocksDB.", NULL},
    {"disk_size_bytes", STORE(disk_size), UNIT_ONE, "Size of the store's file system.", NULL},
    {"disk_free_bytes", STORE(disk_free), UNIT_ONE, "Room left on the store's file system.", NULL},
    {"memory_resident_bytes", NODE(resident_bytes), UNIT_ONE, "The daemon's resident memory.", NULL},
    {"memory_budget_bytes", NODE(budget_bytes), UNIT_ONE, "The value of --memory.", NULL},

    {"clock_steps_back_total", SERVING(clock_steps_back), UNIT_ONE,
     "Times that the shard saw the wall clock step back.", NULL},
    {"clock_held_leap_seconds", TOTAL(held_leap_ms), UNIT_MS,
     "A leap of the wall clock that is not being followed, or 0.", NULL},
    {"id_epoch_left_seconds", NODE(ids_left_ms), UNIT_MS, "Time until the IDs run out.", NULL},
    {"id_spare_workers", NODE(spare_workers), UNIT_ONE, "Worker ids left for new shards.", NULL},

    {"map_epoch", STEWARD(epoch), UNIT_ONE, "Rises with every change of the map.", NULL},
    {"ranges", STEWARD(ranges), UNIT_ONE, "Ranges in the map, of at most 1024.", NULL},
    {"quarantines", STEWARD(quarantines), UNIT_ONE, "Names and ranges that are set aside.", NULL},
    {"moving", STEWARD(moving), UNIT_FLAG, "Whether a range is being moved.", NULL},
    {"moves_total", STEWARD(moves_done), UNIT_ONE, "Moves that have ended.", "how=\"done\""},
    {"moves_total", STEWARD(moves_aborted), UNIT_ONE, NULL, "how=\"aborted\""},
    {"move_claims_total", STEWARD(source_claims), UNIT_ONE,
     "Names granted in a range while it was being moved.", "side=\"source\""},
    {"move_claims_total", STEWARD(target_claims), UNIT_ONE, NULL, "side=\"target\""},

    {"audit_findings", AUDIT(duplicates), UNIT_ONE,
     "What the last audit found.", "kind=\"duplicates\""},
    {"audit_findings", AUDIT(misplaced), UNIT_ONE, NULL, "kind=\"misplaced\""},
    {"audit_findings", AUDIT(damaged), UNIT_ONE, NULL, "kind=\"damaged\""},
    {"audit_findings", AUDIT(miscounted), UNIT_ONE, NULL, "kind=\"miscounted\""},
    {"audit_findings", AUDIT(gaps), UNIT_ONE, NULL, "kind=\"gaps\""},
    {"audit_findings", AUDIT(overlaps), UNIT_ONE, NULL, "kind=\"overlaps\""},
    {"audit_partial", AUDIT(partial), UNIT_FLAG, "Whether the last audit missed a shard.", NULL},
    {"audit_age_seconds", AUDIT(age_ms), UNIT_MS, "Time since the last audit ended.", NULL},
};
// clang-format on

enum {
    // The histogram's bounds are 2 to these powers of microseconds: 32 µs to 8 s.
    LEAST_POWER = 5,
    GREATEST_POWER = 23,
};

static const void *find(const struct readings *readings, enum source source, unsigned shard)
{
    static const struct shard_report silence;
    const struct store_report *store = readings->answers.store;
    const struct shard_report *report = readings->answers.shards[shard];
    switch (source) {
    case SOURCE_NODE:
        return &readings->node;
    case SOURCE_TOTAL:
        return readings->total;
    case SOURCE_STEWARD:
        return readings->node.steward_up ? &readings->steward : NULL;
    case SOURCE_AUDIT:
        return readings->audited ? &readings->audit : NULL;
    case SOURCE_STORE:
        return store;
    case SOURCE_FAMILY:
        return store != NULL ? &store->families[shard] : NULL;
    case SOURCE_ANY_SHARD:
        return report != NULL ? report : &silence;
    case SOURCE_ANSWERING_SHARD:
        return report;
    case SOURCE_SERVING_SHARD:
        return report != NULL && report->serving ? report : NULL;
    }
    return NULL;
}

static void write_histogram(FILE *out, const char *name, unsigned shard, const struct meter *meter)
{
    for (unsigned power = LEAST_POWER; power <= GREATEST_POWER; power++)
        (void)fprintf(out, "dibs_%s_bucket{shard=\"%u\",le=\"%.7g\"} %" PRIu64 "\n", name, shard,
                      (double)(1U << power) / US_PER_S, meter_count_below(meter, power));
    (void)fprintf(out,
                  "dibs_%1$s_bucket{shard=\"%2$u\",le=\"+Inf\"} %3$" PRIu64 "\n"
                  "dibs_%1$s_count{shard=\"%2$u\"} %3$" PRIu64 "\n"
                  "dibs_%1$s_sum{shard=\"%2$u\"} %4$.6f\n",
                  name, shard, meter->requests, (double)meter->latency_us / US_PER_S);
}

static void write_labels(FILE *out, const struct metric *metric, unsigned shard)
{
    if (metric->source < SOURCE_FAMILY && metric->label != NULL)
        (void)fprintf(out, "{%s}", metric->label);
    else if (metric->label != NULL)
        (void)fprintf(out, "{shard=\"%u\",%s}", shard, metric->label);
    else if (metric->source >= SOURCE_FAMILY)
        (void)fprintf(out, "{shard=\"%u\"}", shard);
}

static void write_sample(FILE *out, const struct metric *metric, unsigned shard, const void *value)
{
    if (metric->unit == UNIT_LATENCIES) {
        write_histogram(out, metric->name, shard, value);
        return;
    }
    (void)fprintf(out, "dibs_%s", metric->name);
    write_labels(out, metric, shard);
    uint64_t number = metric->unit == UNIT_FLAG ? *(const bool *)value : *(const uint64_t *)value;
    if (metric->unit == UNIT_MS)
        (void)fprintf(out, " %.3f\n", (double)number * US_PER_MS / US_PER_S);
    else if (metric->unit == UNIT_US)
        (void)fprintf(out, " %.6f\n", (double)number / US_PER_S);
    else
        (void)fprintf(out, " %" PRIu64 "\n", number);
}

static const char *type_of(const struct metric *metric)
{
    if (metric->unit == UNIT_LATENCIES)
        return "histogram";
    return strstr(metric->name, "_total") != NULL ? "counter" : "gauge";
}

void metrics_write(FILE *out, const struct readings *readings)
{
    for (const struct metric *metric = metrics; metric < metrics + COUNT_OF(metrics); metric++) {
        if (metric->help != NULL)
            (void)fprintf(out, "# HELP dibs_%s %s\n# TYPE dibs_%s %s\n", metric->name, metric->help,
                          metric->name, type_of(metric));
        unsigned count = metric->source >= SOURCE_FAMILY ? readings->shard_count : 1;
        for (unsigned shard = 0; shard < count; shard++) {
            const char *source = find(readings, metric->source, shard);
            if (source != NULL)
                write_sample(out, metric, shard, source + metric->offset);
        }
    }
}
