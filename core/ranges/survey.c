#include "core/ranges/survey.h"

const struct plot *survey_plot(const struct survey *survey, uint64_t start)
{
    if (survey == NULL)
        return NULL;
    struct territory territory = {.count = survey->plot_count,
                                  .plots = (struct plot *)survey->plots};
    const struct plot *plot = territory_find(&territory, start);
    return plot != NULL && plot->interval.start == start ? plot : NULL;
}

void audit_add_finding(struct audit *audit, struct interval interval, enum quarantine_cause cause)
{
    if (audit->finding_count < FINDINGS_MOST) {
        audit->findings[audit->finding_count++] = (struct quarantine){interval, cause};
        return;
    }
    struct interval *last = &audit->findings[FINDINGS_MOST - 1].interval;
    *last =
        (struct interval){min_u64(last->start, interval.start), max_u64(last->last, interval.last)};
}

bool round_is_partial(const struct round *round, unsigned shard_count)
{
    for (unsigned shard = 0; shard < shard_count; shard++)
        if (round_survey(round, shard) == NULL)
            return true;
    return false;
}

static void add_audit(struct audit *total, const struct audit *audit)
{
    tally_add(&total->tally, audit->tally, 1);
    total->duplicates += audit->duplicates;
    total->misplaced += audit->misplaced;
    total->damaged += audit->damaged;
    total->miscounted += audit->miscounted;
    total->partial |= audit->partial;
    for (size_t i = 0; i < audit->finding_count; i++)
        audit_add_finding(total, audit->findings[i].interval, audit->findings[i].cause);
}

// By the shards' own word. False if the range is between two of them.
static bool check_owners(const struct round *round, const struct map *map, unsigned shard_count,
                         size_t index, struct audit *audit)
{
    struct interval interval = map_interval(map, index);
    bool is_moving = map->move.phase != MOVE_NONE && interval_equal(map->move.interval, interval);
    unsigned owners = 0;
    bool whole = false;
    for (unsigned shard = 0; shard < shard_count; shard++) {
        const struct survey *survey = round_survey(round, shard);
        if (survey == NULL)
            continue;
        owners += territory_meets(
            &(struct territory){.count = survey->plot_count, .plots = (struct plot *)survey->plots},
            interval);
        const struct plot *plot = survey_plot(survey, interval.start);
        whole |= plot != NULL && interval_equal(plot->interval, interval) &&
                 (is_moving || shard == map->ranges[index].shard);
    }
    if (owners == 1 && whole)
        return true;
    if (owners == 0 && audit->partial)
        return true; // P7
    if (is_moving)
        return false;
    audit->gaps += owners < 2;
    audit->overlaps += owners > 1;
    if (owners > 1)
        audit_add_finding(audit, interval, CAUSE_DUPLICATE);
    return true;
}

bool round_sum_audits(const struct round *round, const struct map *map, unsigned shard_count,
                      struct audit *audit)
{
    *audit = (struct audit){.partial = round_is_partial(round, shard_count)};
    for (size_t index = 0; index < map->range_count; index++)
        if (!check_owners(round, map, shard_count, index, audit))
            return false;
    for (unsigned shard = 0; shard < shard_count; shard++) {
        const struct survey *survey = round_survey(round, shard);
        if (survey != NULL)
            add_audit(audit, &survey->audit);
    }
    return true;
}
