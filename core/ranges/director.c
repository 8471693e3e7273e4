#include "core/ranges/director.h"

#include "core/ranges/jobs.h"

#include <stdlib.h>

#define POLL_US (5 * US_PER_MS)
#define WINDOW_US US_PER_S
#define FIRST_AUDIT_US (60 * US_PER_S)
#define AUDIT_PAUSE_US (600 * US_PER_S)
#define SPREAD_PAUSE_US (10 * US_PER_S)

enum {
    HOT_WINDOWS = 3, // in a row, before the balancer acts
    SPARE_PLOTS = 4, // for a shard that has not followed the map yet
};

void director_save(struct director *director, struct map *map)
{
    if (map_equal(map, director->charter->map)) {
        free(map);
        return;
    }
    map->epoch++;
    director->saving = true;
    director->save(director, map);
}

void director_saved(struct director *director)
{
    director->saving = false;
    director->stale_through = director->rounds;
    director->next_round_us = 0;
}

uint64_t director_want_round(struct director *director)
{
    return director->wanted_round = director->rounds + 1;
}

const struct job *director_job(const struct director *director, uint64_t id)
{
    const struct job *job = &director->jobs[id % JOBS_KEPT];
    return id != 0 && job->id == id ? job : NULL;
}

// The oldest that has not ended, of the audits or of the others.
static struct job *first_job(struct director *director, bool audit)
{
    for (uint64_t id = director->last_job + 1; id <= director->last_job + JOBS_KEPT; id++) {
        struct job *job = &director->jobs[id % JOBS_KEPT];
        if (job->id != 0 && job->state <= JOB_RUNNING && (job->kind == JOB_AUDIT) == audit)
            return job;
    }
    return NULL;
}

struct job *director_deputed_job(struct director *director)
{
    struct job *job = first_job(director, false);
    return job != NULL && job->kind >= JOB_PURGE && job->state == JOB_RUNNING ? job : NULL;
}

static void end_job(struct job *job, enum job_state state, const char *message)
{
    job->state = state;
    job->message = message;
}

static struct job *add_job(struct director *director, struct job wanted)
{
    struct job *job = &director->jobs[(director->last_job + 1) % JOBS_KEPT];
    if (job->id != 0 && job->state <= JOB_RUNNING)
        return NULL;
    *job = wanted;
    job->id = ++director->last_job;
    director->next_round_us = 0;
    return job;
}

enum status director_submit(struct director *director, struct job wanted, const struct job **queued,
                            const char **why)
{
    struct job trial = wanted;
    struct map *map = map_copy(director->charter->map);
    *why = job_edit(&trial, map, &director->latest, director->charter->shard_count);
    free(map);
    if (*why != NULL)
        return STATUS_ERR;
    *why = "too many jobs are waiting; see `dibs jobs`";
    return (*queued = add_job(director, wanted)) == NULL ? STATUS_TRYAGAIN : STATUS_OK;
}

bool director_cancel(struct director *director)
{
    struct map *map = map_copy(director->charter->map);
    struct job *job = first_job(director, false);
    bool stops_move = map->move.phase == MOVE_PLANNED || map->move.phase == MOVE_CANCELLED;
    bool stops_job =
        job != NULL &&
        (job->kind == JOB_REBALANCE || job->kind == JOB_BALANCE || job->kind == JOB_MOVE) &&
        (stops_move || !job->finishing);
    if (stops_move)
        map->move.phase = MOVE_CANCELLED;
    // A job that is waiting for the move of an earlier start is not the one that is meant.
    if (stops_job && (job->state == JOB_RUNNING || !stops_move))
        job->cancelled = true;
    map->spreading = false;
    director_save(director, map);
    return stops_move || stops_job;
}

// A shard that recovers counts its claims from 0 again, so only a rise is added.
static void count_move(struct move_totals *totals, struct move_report before,
                       const struct move_report *now, enum move_end end)
{
    if (before.move.epoch != now->move.epoch)
        before = (struct move_report){0};
    totals->source_claims += now->source_claims - min_u64(before.source_claims, now->source_claims);
    totals->target_claims += now->target_claims - min_u64(before.target_claims, now->target_claims);
    totals->done += end == MOVE_WAS_DONE;
    totals->aborted += end == MOVE_WAS_ABORTED;
}

static void follow_move(struct director *director, struct map *map)
{
    const struct survey *source = round_survey(&director->latest, map->move.from);
    struct move_report before = director->move;
    enum move_end end = move_follow(map, &director->latest, &director->move);
    count_move(&director->move_totals, before, &director->move, end);
    director->hot_windows = 0;
    struct job *job = first_job(director, false);
    if (job != NULL && end == MOVE_WAS_DOUBTED &&
        director->charter->map->move.phase == MOVE_DOUBTED)
        end_job(job, JOB_FAILED,
                "the audit of a moved range failed, and it is quarantined; lift that first");
    if (job == NULL || job->state == JOB_QUEUED)
        return;
    job->move = director->move;
    job->moves += end == MOVE_WAS_DONE;
    if (end == MOVE_WAS_ABORTED) {
        const char *why = source->departure.why_aborted;
        end_job(job, job->cancelled ? JOB_CANCELLED : JOB_FAILED,
                why != NULL ? why : "the source was restarted");
    }
}

// Whether every shard that answers has cut and counted its plots as the map has them.
static bool is_settled(const struct director *director, const struct map *map, bool counted)
{
    for (unsigned shard = 0; shard < director->charter->shard_count; shard++) {
        const struct survey *survey = round_survey(&director->latest, shard);
        if (survey != NULL && survey->epoch != map->epoch)
            return false;
        for (size_t i = 0;
             counted && survey != NULL && !survey->count_failed && i < survey->plot_count; i++)
            if (survey->plots[i].uncounted)
                return false;
    }
    return true;
}

static void run_job(struct director *director, struct map *map)
{
    struct job *job = first_job(director, false);
    if (job == NULL && map->spreading && director->now_us >= director->next_spread_us) {
        director->next_spread_us = director->now_us + SPREAD_PAUSE_US;
        job = add_job(director, (struct job){.kind = JOB_REBALANCE});
    }
    if (job == NULL || !is_settled(director, map, true))
        return;
    job->state = JOB_RUNNING;
    if (job->kind >= JOB_PURGE)
        return;
    const char *why = NULL;
    if (job->finishing)
        end_job(job, JOB_DONE, NULL);
    else if (job->cancelled)
        end_job(job, JOB_CANCELLED, "it was cancelled");
    else
        why = job_edit(job, map, &director->latest, director->charter->shard_count);
    if (why != NULL) {
        end_job(job, JOB_FAILED, why);
        *map = *director->charter->map;
    }
}

static void start_audit(struct director *director)
{
    director->audit_id = random_next(&director->courier->random) | 1;
    director->gently = first_job(director, true) == NULL;
    for (struct job *job = director->jobs; job < director->jobs + JOBS_KEPT; job++)
        if (job->kind == JOB_AUDIT && job->state == JOB_QUEUED)
            job->state = JOB_RUNNING;
}

static void follow_audit(struct director *director, struct map *map)
{
    unsigned shard_count = director->charter->shard_count;
    for (unsigned shard = 0; shard < shard_count; shard++) {
        const struct survey *survey = round_survey(&director->latest, shard);
        if (survey != NULL && (survey->audit_id != director->audit_id || !survey->audited))
            return;
    }
    if (!is_settled(director, map, false))
        return;
    struct audit audit;
    if (!round_sum_audits(&director->latest, map, shard_count, &audit))
        return;
    for (size_t i = 0; i < audit.finding_count; i++)
        map_add_quarantine(map, audit.findings[i]);
    director->verdict = audit;
    director->has_verdict = true;
    director->verdict_us = director->now_us;
    director->audit_id = 0;
    director->next_audit_us = director->now_us + AUDIT_PAUSE_US;
}

// A job is told of its verdict only once the quarantines that follow from it hold.
static void tend_audits(struct director *director)
{
    struct job *job;
    while (director->audit_id == 0 && (job = first_job(director, true)) != NULL &&
           job->state == JOB_RUNNING) {
        job->audit = director->verdict;
        end_job(job, JOB_DONE, NULL);
    }
    bool is_wanted = first_job(director, true) != NULL;
    if (director->audit_id == 0 ? is_wanted || director->now_us >= director->next_audit_us
                                : is_wanted && director->gently)
        start_audit(director);
}

static void balance(struct director *director)
{
    const struct map *map = director->charter->map;
    struct job job = {.kind = JOB_BALANCE};
    bool is_hot = map->balancing && map->move.phase == MOVE_NONE && !director->saving &&
                  first_job(director, false) == NULL &&
                  plan_by_load(map, &director->window, director->charter->shard_count,
                               director->window_us, &job.plan);
    director->hot_windows = is_hot ? director->hot_windows + 1 : 0;
    if (director->hot_windows >= HOT_WINDOWS)
        add_job(director, job);
}

static void discard(struct director *director, struct round *round, const struct round *sharer)
{
    for (unsigned shard = 0;
         shard < director->charter->shard_count && round->number != sharer->number; shard++)
        if (round->answers[shard] != NULL)
            courier_discard(director->courier, round->answers[shard]);
}

static void act(struct director *director)
{
    struct map *map = map_copy(director->charter->map);
    if (director->audit_id != 0)
        follow_audit(director, map);
    if (map->move.phase != MOVE_NONE)
        follow_move(director, map);
    else if (map_equal(map, director->charter->map))
        run_job(director, map);
    director_save(director, map);
}

void director_hear(struct director *director, struct request *answer)
{
    struct round *open = &director->open;
    open->answers[answer->id] = answer;
    if (--open->awaited > 0)
        return;
    discard(director, &director->latest, &director->window);
    director->latest = *open;
    if (open->closes_window) {
        discard(director, &director->window, open);
        director->window = *open;
        balance(director);
    }
    if (!director->saving && open->number > director->stale_through)
        act(director);
}

static void start_round(struct director *director)
{
    const struct map *map = director->charter->map;
    uint64_t now_us = director->now_us;
    bool closes_window = now_us >= director->window_start_us + WINDOW_US;
    if (closes_window) {
        director->window_us = now_us - director->window_start_us;
        director->window_start_us = now_us;
    }
    director->open = (struct round){.awaited = director->charter->shard_count,
                                    .closes_window = closes_window,
                                    .number = ++director->rounds};
    director->next_round_us = now_us + POLL_US;
    // An audit's snapshot would keep what a purge is to remove, so it starts over afterwards.
    const struct job *deputed = director_deputed_job(director);
    uint64_t audit_id = deputed != NULL && deputed->kind == JOB_PURGE ? 0 : director->audit_id;
    size_t plots[LIMIT_CORES] = {0};
    for (size_t i = 0; i < map->range_count; i++)
        plots[map->ranges[i].shard]++;
    for (unsigned shard = 0; shard < director->charter->shard_count; shard++) {
        size_t plots_most = plots[shard] + SPARE_PLOTS;
        struct request *message = courier_new_parcel(director->courier, PHASE_SURVEY,
                                                     survey_size(plots_most, closes_window));
        message->id = shard;
        *request_survey(message) = (struct survey){.audit_id = audit_id,
                                                   .gently = director->gently,
                                                   .closes_window = closes_window,
                                                   .plots_most = plots_most,
                                                   .duties = director->duties};
        courier_send_to(director->courier, message, shard);
    }
}

uint64_t director_turn(struct director *director, uint64_t now_us)
{
    if (director->now_us == 0) {
        director->window_start_us = now_us;
        director->next_audit_us = now_us + FIRST_AUDIT_US;
    }
    director->now_us = now_us;
    if (director->open.awaited > 0)
        return NEVER;
    if (!director->saving)
        tend_audits(director);
    const struct map *map = director->charter->map;
    bool is_moving = map->move.phase != MOVE_NONE && map->move.phase != MOVE_DOUBTED;
    bool is_busy = is_moving || first_job(director, false) != NULL ||
                   first_job(director, true) != NULL || now_us < director->hurried_until_us ||
                   director->latest.number <= director->stale_through;
    uint64_t due_us = director->window_start_us + WINDOW_US;
    if (is_busy && !director->saving)
        due_us = min_u64(due_us, director->next_round_us);
    if (now_us < due_us && director->wanted_round <= director->rounds)
        return due_us;
    start_round(director);
    return NEVER;
}
