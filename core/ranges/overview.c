#include "core/ranges/overview.h"

#include <inttypes.h>
#include <stdlib.h>

json_t *overview_hash(uint64_t hash)
{
    return json_sprintf("%016" PRIx64, hash);
}

json_t *overview_interval(struct interval interval, json_t *rest)
{
    json_t *json = json_pack("{s:o, s:o}", "start", overview_hash(interval.start), "end",
                             overview_hash(interval.last));
    json_object_update_new(json, rest);
    return json;
}

// A count that has not been put right yet may have wrapped.
static json_int_t count_of(uint64_t count)
{
    return count > INT64_MAX ? 0 : (json_int_t)count;
}

// NULL if nobody has told of it.
static const struct tally *tally_of(const struct director *director, size_t index, bool *uncounted)
{
    const struct map *map = director->charter->map;
    const struct move *move = &map->move;
    const struct range *range = &map->ranges[index];
    const struct survey *survey = round_survey(&director->latest, range->shard);
    bool is_moving = move->phase != MOVE_NONE && move->interval.start == range->start;
    const struct plot *plot = survey_plot(survey, range->start);
    if (plot == NULL && is_moving)
        plot = survey_plot(round_survey(&director->latest, move->to), range->start);
    if (plot == NULL && is_moving && survey != NULL &&
        round_survey(&director->latest, move->to) != NULL)
        return &survey->departure.side.tally;
    static const struct tally unknown;
    *uncounted = plot == NULL || plot->uncounted ||
                 !interval_equal(plot->interval, map_interval(map, index));
    if (plot == NULL)
        return survey != NULL && !is_moving && survey->epoch != map->epoch ? &unknown : NULL;
    return &plot->tally;
}

static json_t *range_to_json(const struct director *director, size_t index)
{
    const struct map *map = director->charter->map;
    struct interval interval = map_interval(map, index);
    const struct quarantine *quarantine = map_quarantine_in(map, interval);
    bool uncounted = false;
    const struct tally *tally = tally_of(director, index, &uncounted);
    const char *state = uncounted ? "counting" : "serving";
    if (map->move.phase != MOVE_NONE && map->move.interval.start == interval.start)
        state = "moving";
    if (quarantine != NULL && quarantine->interval.start <= interval.start &&
        quarantine->interval.last >= interval.last)
        state = "quarantined";
    // clang-format off
    return overview_interval(interval, json_pack(
        "{s:i, s:i, s:s, s:I, s:I, s:b}", "node", 0, "shard", map->ranges[index].shard,
        "state", tally == NULL ? "unavailable" : state,
        "names", tally == NULL ? 0 : count_of(tally->names),
        "reservations", tally == NULL ? 0 : count_of(tally->reservations),
        "dedicated", map->ranges[index].dedicated));
    // clang-format on
}

static json_t *move_to_json(const struct move_report *report)
{
    const struct move *move = &report->move;
    if (move->epoch == 0)
        return json_null();
    // clang-format off
    return overview_interval(move->interval, json_pack(
        "{s:I, s:i, s:i, s:s, s:I, s:I, s:I, s:I, s:I}", "epoch", (json_int_t)move->epoch,
        "from", move->from, "to", move->to, "phase", report->phase,
        "records", count_of(report->records), "copied", count_of(report->copied),
        "pause_us", count_of(report->pause_us), "source_claims", count_of(report->source_claims),
        "target_claims", count_of(report->target_claims)));
    // clang-format on
}

json_t *overview_of_quarantines(const struct map *map)
{
    static const char *const causes[CAUSES] = {"operator", "duplicate", "misplaced", "miscounted",
                                               "damaged"};
    json_t *list = json_array();
    for (const struct quarantine *each = map->quarantines;
         each < map->quarantines + map->quarantine_count; each++)
        json_array_append_new(
            list,
            overview_interval(each->interval, json_pack("{s:s}", "cause", causes[each->cause])));
    return json_pack("{s:o}", "quarantines", list);
}

json_t *overview_of_closure(const struct closure *closure, const struct catalog *catalog)
{
    json_t *spaces = json_array();
    for (unsigned number = 0; number < LIMIT_NAMESPACES; number++) {
        const struct space *space =
            closure->spaces[number] ? catalog_at(catalog, (uint16_t)number) : NULL;
        if (space != NULL)
            json_array_append_new(spaces, json_stringn(space->name.bytes, space->name.length));
    }
    return json_pack("{s:b, s:o}", "closed", closure->everywhere, "closed_namespaces", spaces);
}

json_t *overview_of_ranges(const struct director *director)
{
    const struct map *map = director->charter->map;
    json_t *ranges = json_array();
    for (size_t index = 0; index < map->range_count; index++)
        json_array_append_new(ranges, range_to_json(director, index));
    struct move_report planned = {.move = map->move, .phase = "planned"};
    // clang-format off
    json_t *json = json_pack(
        "{s:I, s:b, s:b, s:o, s:o}", "epoch", (json_int_t)map->epoch,
        "partial", round_is_partial(&director->latest, director->charter->shard_count),
        "balancer", map->balancing, "ranges", ranges,
        "move", move_to_json(director->move.move.epoch == map->move.epoch ? &director->move : &planned));
    // clang-format on
    json_object_update_new(json, overview_of_quarantines(map));
    return json;
}

json_t *overview_of_hash(const struct director *director, uint64_t hash)
{
    json_t *json = range_to_json(director, map_index(director->charter->map, hash));
    json_object_set_new(json, "hash", overview_hash(hash));
    return json;
}

static json_t *audit_to_json(const struct audit *audit)
{
    // clang-format off
    return json_pack(
        "{s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:I, s:b}",
        "names", count_of(audit->tally.names), "reservations", count_of(audit->tally.reservations),
        "records", count_of(audit->tally.records), "duplicates", count_of(audit->duplicates),
        "misplaced", count_of(audit->misplaced), "damaged", count_of(audit->damaged),
        "miscounted", count_of(audit->miscounted), "gaps", count_of(audit->gaps),
        "overlaps", count_of(audit->overlaps), "partial", audit->partial);
    // clang-format on
}

static json_t *backup_to_json(const struct backup_report *backup)
{
    return json_pack("{s:I, s:I, s:I, s:I}", "id", count_of(backup->id), "files",
                     count_of(backup->files), "bytes", count_of(backup->bytes), "copied_bytes",
                     count_of(backup->copied_bytes));
}

json_t *overview_of_job(const struct job *job)
{
    static const char *const kinds[] = {"split",   "merge", "move",  "rebalance", "dedicate",
                                        "balance", "audit", "purge", "backup"};
    static const char *const states[] = {"queued", "running", "done", "failed", "cancelled"};
    bool has_verdict = job->kind == JOB_AUDIT && job->state == JOB_DONE;
    // clang-format off
    return json_pack(
        "{s:I, s:s, s:s, s:s*, s:I, s:o, s:o*, s:o*}", "job", (json_int_t)job->id,
        "kind", kinds[job->kind], "state", states[job->state], "message", job->message,
        "moves", (json_int_t)job->moves, "move", move_to_json(&job->move),
        "audit", has_verdict ? audit_to_json(&job->audit) : NULL,
        "backup", job->backup.id != 0 ? backup_to_json(&job->backup) : NULL);
    // clang-format on
}

static json_t *totals_to_json(const struct move_totals *totals)
{
    // clang-format off
    return json_pack("{s:I, s:I, s:I, s:I}", "done", count_of(totals->done),
                     "aborted", count_of(totals->aborted),
                     "source_claims", count_of(totals->source_claims),
                     "target_claims", count_of(totals->target_claims));
    // clang-format on
}

json_t *overview_of_jobs(const struct director *director)
{
    json_t *jobs = json_array();
    for (uint64_t id = director->last_job - min_u64(director->last_job, JOBS_KEPT) + 1;
         id <= director->last_job; id++)
        json_array_append_new(jobs, overview_of_job(director_job(director, id)));
    json_t *json = json_pack("{s:o, s:o, s:n}", "jobs", jobs, "moves",
                             totals_to_json(&director->move_totals), "audit");
    if (director->has_verdict) {
        uint64_t age_ms = (director->now_us - director->verdict_us) / US_PER_MS;
        json_object_set_new(json, "audit", audit_to_json(&director->verdict));
        json_object_set_new(json, "audit_age_ms", json_integer(count_of(age_ms)));
    }
    return json;
}

json_t *overview_of_rebalance(const struct director *director)
{
    json_t *moves = json_array();
    struct map *map = map_copy(director->charter->map);
    struct step_plan plan;
    while (plan_evenly(map, &director->latest, director->charter->shard_count, &plan)) {
        plan_tidy(map, director->charter->shard_count);
        if (!plan_cut(map, plan.interval))
            break;
        map->ranges[map_index(map, plan.interval.start)].shard = plan.to;
        json_array_append_new(
            moves, overview_interval(plan.interval,
                                     json_pack("{s:i, s:i}", "from", plan.from, "to", plan.to)));
    }
    free(map);
    return json_pack("{s:o}", "moves", moves);
}
