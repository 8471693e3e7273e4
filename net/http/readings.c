#include "net/http/readings.h"

#include "net/codec/report.h"

#include <fcntl.h>
#include <unistd.h>

static uint64_t number_in(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

// The second of the file's numbers is the resident pages. 0 without /proc.
static uint64_t resident_bytes(void)
{
    char text[128] = "";
    int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return 0;
    const char *second = read(file, text, sizeof text - 1) > 0 ? strchr(text, ' ') : NULL;
    close(file);
    return second == NULL ? 0 : strtoull(second, NULL, 10) * (uint64_t)sysconf(_SC_PAGESIZE);
}

static void add_up_shards(struct readings *readings, const struct charter *charter)
{
    static const struct shard_report silence;
    const struct shard_report *reports[LIMIT_CORES];
    for (unsigned shard = 0; shard < charter->shard_count; shard++) {
        const struct shard_report *report = readings->answers.shards[shard];
        reports[shard] = report != NULL ? report : &silence;
    }
    readings->total = allocate(sizeof *readings->total);
    report_sum(readings->total, charter, reports);
}

static void read_node(struct readings *readings, struct crew *crew)
{
    const struct charter *charter = crew->node.charter;
    json_t *const *documents = readings->answers.documents;
    uint64_t end_ms = id_layout_end_ms(&charter->ids);
    readings->node = (struct node_readings){
        .partial = !readings->total->serving,
        .steward_up = documents[DOCUMENT_RANGES] != NULL && documents[DOCUMENT_JOBS] != NULL,
        .connections = atomic_load(&crew->connections),
        .resident_bytes = resident_bytes(),
        .budget_bytes = crew->node.memory,
        .ids_left_ms = end_ms - min_u64(readings->total->clock_ms, end_ms),
        .spare_workers = charter->last_worker - charter->first_worker + 1 - charter->shard_count,
    };
}

static void read_steward(struct readings *readings, const json_t *ranges, const json_t *jobs)
{
    const json_t *moves = json_object_get(jobs, "moves");
    const char *phase =
        json_string_value(json_object_get(json_object_get(ranges, "move"), "phase"));
    readings->steward = (struct steward_readings){
        .epoch = number_in(ranges, "epoch"),
        .ranges = json_array_size(json_object_get(ranges, "ranges")),
        .quarantines = json_array_size(json_object_get(ranges, "quarantines")),
        .moving = phase != NULL,
        .moves_done = number_in(moves, "done"),
        .moves_aborted = number_in(moves, "aborted"),
        .source_claims = number_in(moves, "source_claims"),
        .target_claims = number_in(moves, "target_claims"),
    };
}

static void read_audit(struct readings *readings, const json_t *jobs)
{
    const json_t *verdict = json_object_get(jobs, "audit");
    readings->audited = json_is_object(verdict);
    readings->audit = (struct audit_readings){
        .age_ms = number_in(jobs, "audit_age_ms"),
        .partial = json_is_true(json_object_get(verdict, "partial")),
        .duplicates = number_in(verdict, "duplicates"),
        .misplaced = number_in(verdict, "misplaced"),
        .damaged = number_in(verdict, "damaged"),
        .miscounted = number_in(verdict, "miscounted"),
        .gaps = number_in(verdict, "gaps"),
        .overlaps = number_in(verdict, "overlaps"),
    };
}

void readings_take(struct readings *readings, struct inquiry *inquiry, enum depth depth,
                   struct crew *crew)
{
    readings->shard_count = crew->node.charter->shard_count;
    inquiry_make(inquiry, depth, &readings->answers);
    json_t *const *documents = readings->answers.documents;
    add_up_shards(readings, crew->node.charter);
    read_node(readings, crew);
    read_steward(readings, documents[DOCUMENT_RANGES], documents[DOCUMENT_JOBS]);
    read_audit(readings, documents[DOCUMENT_JOBS]);
}

void readings_free(struct readings *readings)
{
    free(readings->total);
}

const char *readings_state_of(const struct shard_report *report)
{
    return report == NULL ? "silent" : report->serving ? "serving" : "out-of-service";
}
