#include "core/ranges/jobs.h"

static const char no_room[] = "the map has 1024 ranges, which is the most; merge some";
static const char no_range[] = "no range starts at that hash; see `dibs ranges`";

static const char *split(struct map *map, uint64_t hash)
{
    struct interval interval = map_interval(map, map_index(map, hash));
    if (interval.start == interval.last)
        return "that range is a single hash, and cannot be split";
    if (hash == interval.start)
        hash += (interval.last - interval.start) / 2 + 1;
    return map_cut(map, hash) ? NULL : no_room;
}

static const char *merge(struct map *map, uint64_t start)
{
    size_t index = map_index(map, start);
    const struct range *range = &map->ranges[index];
    if (range->start != start)
        return no_range;
    if (index + 1 < map->range_count && range[1].shard == range->shard)
        map_join(map, index + 1);
    else if (index > 0 && range[-1].shard == range->shard)
        map_join(map, index);
    else
        return "no neighbour of that range is on its shard; move one there first";
    return NULL;
}

static const char *dedicate(struct map *map, uint64_t hash)
{
    if (!plan_cut(map, (struct interval){hash, hash}))
        return no_room;
    map->ranges[map_index(map, hash)].dedicated = true;
    return NULL;
}

static const char *plan_move(const struct job *job, struct map *map, const struct round *round,
                             unsigned shard_count)
{
    size_t index = map_index(map, job->plan.interval.start);
    const struct range *range = &map->ranges[index];
    if (range->start != job->plan.interval.start)
        return no_range;
    if (job->plan.to >= shard_count)
        return "there is no such shard; see `dibs status`";
    if (range->shard == job->plan.to)
        return NULL;
    // The target would delete its copy, which the operator may yet choose.
    if (map_quarantine_in(map, map_interval(map, index)) != NULL)
        return "a part of that range is quarantined; lift that first";
    if (round_survey(round, range->shard) == NULL || round_survey(round, job->plan.to) == NULL)
        return "the source or the target is out of service";
    map->move = (struct move){MOVE_PLANNED, map->epoch + 1, map_interval(map, index),
                              range->shard, job->plan.to,   job->rate};
    return NULL;
}

// A plan is cut in one edit, and moved in the next.
static const char *cut_and_move(struct job *job, struct map *map, const struct round *round,
                                unsigned shard_count)
{
    if (job->has_plan) {
        job->has_plan = false;
        job->finishing = job->kind == JOB_BALANCE;
        return plan_move(job, map, round, shard_count);
    }
    if (job->kind == JOB_REBALANCE && !plan_evenly(map, round, shard_count, &job->plan)) {
        map->spreading &= round_is_partial(round, shard_count);
        job->finishing = true;
        return NULL;
    }
    plan_tidy(map, shard_count);
    job->has_plan = true;
    return plan_cut(map, job->plan.interval) ? NULL : no_room;
}

const char *job_edit(struct job *job, struct map *map, const struct round *round,
                     unsigned shard_count)
{
    if (job->kind == JOB_REBALANCE || job->kind == JOB_BALANCE)
        return cut_and_move(job, map, round, shard_count);
    job->finishing = true;
    uint64_t hash = job->plan.interval.start;
    if (job->kind == JOB_SPLIT)
        return split(map, hash);
    if (job->kind == JOB_MERGE)
        return merge(map, hash);
    if (job->kind == JOB_DEDICATE)
        return dedicate(map, hash);
    return job->kind == JOB_MOVE ? plan_move(job, map, round, shard_count) : NULL;
}

static void report_on_source(struct move_report *report, const struct survey *source)
{
    static const char *const phases[] = {
        [DEPARTURE_NONE] = "planned",      [DEPARTURE_PREPARING] = "planned",
        [DEPARTURE_COPYING] = "copying",   [DEPARTURE_CATCHING_UP] = "catching-up",
        [DEPARTURE_SEALED] = "sealed",     [DEPARTURE_ABORTED] = "aborted",
        [DEPARTURE_GIVING] = "sealed",     [DEPARTURE_GIVEN] = "given",
        [DEPARTURE_CLEANING] = "cleaning", [DEPARTURE_DONE] = "done",
    };
    const struct departure *departure = &source->departure;
    const struct plot *plot = survey_plot(source, report->move.interval.start);
    report->phase = phases[departure->side.state];
    report->records = (plot != NULL ? plot->tally : departure->side.tally).records;
    report->copied = departure->entries;
    report->pause_us = departure->pause_us;
    report->source_claims = plot != NULL ? plot->grants - departure->grants : departure->grants;
}

// A survey tells only what is durable, so each of these steps rests on a shard's journal.
enum move_end move_follow(struct map *map, const struct round *round, struct move_report *report)
{
    struct move *move = &map->move;
    if (report->move.epoch != move->epoch)
        *report = (struct move_report){.move = *move, .phase = "planned"};
    const struct survey *source = round_survey(round, move->from);
    const struct survey *target = round_survey(round, move->to);
    uint64_t departure = DEPARTURE_NONE;
    uint64_t arrival = target != NULL && target->arrival.epoch == move->epoch
                           ? target->arrival.state
                           : ARRIVAL_NONE;
    if (source != NULL && source->departure.side.epoch == move->epoch) {
        departure = source->departure.side.state;
        report_on_source(report, source);
    }
    const struct plot *taken = survey_plot(target, move->interval.start);
    if (taken != NULL)
        report->target_claims = taken->grants;

    if (departure == DEPARTURE_ABORTED || departure == DEPARTURE_DONE) {
        *move = (struct move){0};
        return departure == DEPARTURE_DONE ? MOVE_WAS_DONE : MOVE_WAS_ABORTED;
    }
    if (move->phase < MOVE_PUBLISHED && arrival >= ARRIVAL_TAKEN) {
        map->ranges[map_index(map, move->interval.start)].shard = move->to;
        move->phase = MOVE_PUBLISHED;
    } else if (move->phase == MOVE_PUBLISHED && arrival == ARRIVAL_DOUBTFUL) {
        map_add_quarantine(map, (struct quarantine){move->interval, CAUSE_MISCOUNTED});
        move->phase = MOVE_DOUBTED;
    } else if ((move->phase == MOVE_PUBLISHED && arrival == ARRIVAL_VERIFIED) ||
               (move->phase == MOVE_DOUBTED && map_quarantine_in(map, move->interval) == NULL)) {
        move->phase = MOVE_CLEANING;
    }
    if (move->phase >= MOVE_PUBLISHED)
        report->phase = move->phase == MOVE_PUBLISHED ? "auditing"
                        : move->phase == MOVE_DOUBTED ? "doubted"
                                                      : "cleaning";
    return move->phase == MOVE_DOUBTED ? MOVE_WAS_DOUBTED : MOVE_GOES_ON;
}
