// The steward's EXPORT. Pages are read from RocksDB alone, so the first has every shard spill.
#include "storage/steward.h"

#include <err.h>
#include <stdlib.h>

#define FLUSH_LIMIT_US (10 * US_PER_S)

static void await_flush(struct steward *steward)
{
    const struct move *move = &steward->charter->map->move;
    steward->export.flushed_move = move->phase >= MOVE_PUBLISHED ? move->epoch : 0;
    steward->export.give_up_us = steward->now_us + FLUSH_LIMIT_US;
    steward->director.duties.flush++;
    steward->wait = STEWARD_FOR_FLUSH;
    steward->round = director_want_round(&steward->director);
}

static void read_page(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, export.task);
    struct export_work *export = &steward->export;
    task->result = (int)export_read(&export->query, steward->charter->catalog, steward->db,
                                    export->shard, &export->page, &export->fault);
}

static void start_page(struct steward *steward);

static void finish_page(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, export.task);
    struct export_work *export = &steward->export;
    // Under a newer map, the shard may have deleted its copy of the range.
    bool is_stale = export->epoch != steward->charter->map->epoch;
    if (task->result == STATUS_OK && !is_stale) {
        steward->request->document = export->page;
        steward_end_request(steward);
        return;
    }
    free(export->page);
    if (is_stale) {
        start_page(steward);
        return;
    }
    warnx("EXPORT: %s", export->fault.text);
    steward_refuse(steward, STATUS_UNAVAILABLE,
                   "a range cannot be read; the daemon's log names the cause");
}

static void start_page(struct steward *steward)
{
    struct export_work *export = &steward->export;
    const struct map *map = steward->charter->map;
    struct interval *interval = &export->query.interval;
    size_t index = map_index(map, interval->start);
    interval->last = map_interval(map, index).last;
    if (map_quarantine_in(map, *interval) != NULL) {
        steward_refuse(steward, STATUS_UNAVAILABLE,
                       "names are quarantined, so an export would have a gap; see `dibs ranges`");
    } else if (map->move.phase == MOVE_PUBLISHED && interval_meets(map->move.interval, *interval) &&
               export->flushed_move != map->move.epoch) {
        await_flush(steward); // the target may have the range in its table alone
    } else {
        export->shard = map->ranges[index].shard;
        export->epoch = map->epoch;
        export->task = (struct task){.run = read_page, .finish = finish_page};
        steward->wait = STEWARD_FOR_PAGE;
        steward->guest.host->offload(steward->guest.host, LANE_READ, &export->task);
    }
}

void steward_start_export(struct steward *steward)
{
    struct request *request = steward->request;
    struct export_work *export = &steward->export;
    enum status status = export_parse(
        &export->query, steward->charter->catalog,
        request->count > 0 ? (struct text){request->document, request->count} : TEXT(""),
        &export->fault);
    free(request->document);
    request->document = NULL;
    if (status != STATUS_OK)
        steward_refuse(steward, status, export->fault.text);
    else if (export->query.has_cursor)
        start_page(steward);
    else
        await_flush(steward);
}

// The earliest time at which a shard began the flush, or 0 if one has not ended it.
static uint64_t flushed_ms(const struct director *director)
{
    uint64_t earliest_ms = NEVER;
    for (unsigned shard = 0; shard < director->charter->shard_count; shard++) {
        const struct upkeep_report *report = &round_survey(&director->latest, shard)->upkeep;
        earliest_ms =
            min_u64(earliest_ms, report->flush == director->duties.flush ? report->flush_ms : 0);
    }
    return earliest_ms;
}

bool steward_follow_flush(struct steward *steward)
{
    struct director *director = &steward->director;
    struct export_work *export = &steward->export;
    bool is_heard = director->latest.number >= steward->round;
    bool is_partial =
        is_heard && round_is_partial(&director->latest, steward->charter->shard_count);
    if (is_partial || steward->now_us >= export->give_up_us) {
        export->flushed_move = 0;
        steward_refuse(steward, STATUS_UNAVAILABLE,
                       "a shard is out of service or cannot spill; STATUS and the daemon's log "
                       "name the cause");
        return true;
    }
    // A range that had been given when the export began must be read from its target, so the map
    // must have caught up with the survey.
    if (!is_heard || director->saving || director->latest.number <= director->stale_through ||
        flushed_ms(director) == 0) {
        director->hurried_until_us = steward->now_us + US_PER_S;
        return false;
    }
    director->hurried_until_us = 0;
    if (!export->query.has_cursor)
        export->query.began_ms = flushed_ms(director);
    export->query.has_cursor = true;
    start_page(steward);
    return true;
}
