#include "core/ranges/plan.h"

#include <math.h>

// Of an equal share.
#define EVEN_ENOUGH 0.02
// A shard is hot above both of these, and a move must take at least the third off it. So a move is
// never followed by its opposite unless the load has changed.
#define HOT_PER_SECOND 5000
#define HOT_OVER_MEAN 1.25
#define RELIEF_LEAST 0.1

enum {
    CROWDED_RANGES_PER_SHARD = 16
};

struct extremes {
    uint16_t most;
    uint16_t least;
    double mean;
};

// Of the shards that answered. False if there are not two.
static bool find_extremes(const struct round *round, unsigned shard_count, const double *amounts,
                          struct extremes *found)
{
    unsigned count = 0;
    double total = 0;
    for (unsigned shard = 0; shard < shard_count; shard++) {
        if (round_survey(round, shard) == NULL)
            continue;
        if (count == 0 || amounts[shard] > amounts[found->most])
            found->most = (uint16_t)shard;
        if (count++ == 0 || amounts[shard] < amounts[found->least])
            found->least = (uint16_t)shard;
        total += amounts[shard];
    }
    found->mean = count == 0 ? 0 : total / count;
    return count > 1;
}

// What is in doubt stays where it is.
static bool may_move(const struct map *map, size_t index, unsigned shard)
{
    return map->ranges[index].shard == shard &&
           map_quarantine_in(map, map_interval(map, index)) == NULL;
}

bool plan_evenly(const struct map *map, const struct round *round, unsigned shard_count,
                 struct step_plan *plan)
{
    double shares[LIMIT_CORES] = {0};
    for (size_t i = 0; i < map->range_count; i++)
        shares[map->ranges[i].shard] += interval_share(map_interval(map, i));
    struct extremes ends = {0};
    if (!find_extremes(round, shard_count, shares, &ends))
        return false;
    double slack = EVEN_ENOUGH * ends.mean;
    double surplus = shares[ends.most] - ends.mean;
    double shortfall = ends.mean - shares[ends.least];
    if (surplus < slack && shortfall < slack)
        return false;
    double wanted = fmin(surplus, shortfall);

    // The range that is nearest to that, cut down if it is too large.
    double best = 0;
    for (size_t i = 0; i < map->range_count; i++) {
        double share = interval_share(map_interval(map, i));
        bool nearer = best < wanted ? share > best : share >= wanted && share < best;
        if (may_move(map, i, ends.most) && !map->ranges[i].dedicated && nearer) {
            best = share;
            *plan = (struct step_plan){map_interval(map, i), ends.most, ends.least};
        }
    }
    if (best > wanted + slack / 2)
        plan->interval.start = plan->interval.last - (uint64_t)(wanted * 0x1p64) + 1;
    return best > 0;
}

struct meter survey_load(const struct survey *survey)
{
    struct meter total = {0};
    for (size_t i = 0; survey != NULL && i < survey->plot_count; i++)
        meter_add(&total, &survey->plots[i].meter);
    return total;
}

struct search {
    double wanted; // samples
    double best;
    struct interval interval;
};

static void consider(struct search *search, size_t samples, struct interval interval)
{
    if (fabs((double)samples - search->wanted) < fabs(search->best - search->wanted)) {
        search->best = (double)samples;
        search->interval = interval;
    }
}

// Tries the range whole, and each of its two parts for a cut between any two samples.
static void search_range(struct search *search, const struct samples *samples,
                         struct interval range)
{
    size_t first = 0;
    while (first < samples->count && samples->samples[first].hash < range.start)
        first++;
    size_t end = first;
    while (end < samples->count && samples->samples[end].hash <= range.last)
        end++;
    consider(search, end - first, range);
    for (size_t at = first + 1; at < end; at++) {
        uint64_t before = samples->samples[at - 1].hash;
        uint64_t after = samples->samples[at].hash;
        if (before == after)
            continue;
        uint64_t last = before + (after - before) / 2;
        consider(search, at - first, (struct interval){range.start, last});
        consider(search, end - at, (struct interval){last + 1, range.last});
    }
}

bool plan_by_load(const struct map *map, const struct round *round, unsigned shard_count,
                  uint64_t window_us, struct step_plan *plan)
{
    double rates[LIMIT_CORES];
    for (unsigned shard = 0; shard < shard_count; shard++)
        rates[shard] =
            (double)survey_load(round_survey(round, shard)).requests * US_PER_S / (double)window_us;
    struct extremes ends = {0};
    if (!find_extremes(round, shard_count, rates, &ends))
        return false;
    double hot = rates[ends.most];
    double cold = rates[ends.least];
    const struct samples *samples = survey_samples(round_survey(round, ends.most));
    if (hot < HOT_PER_SECOND || hot < HOT_OVER_MEAN * ends.mean || samples->count == 0)
        return false;

    double per_sample = hot / (double)samples->count;
    struct search search = {.wanted = (hot - cold) / 2 / per_sample};
    for (size_t i = 0; i < map->range_count; i++)
        if (may_move(map, i, ends.most))
            search_range(&search, samples, map_interval(map, i));
    *plan = (struct step_plan){search.interval, ends.most, ends.least};
    double moved = search.best * per_sample;
    return fmax(hot - moved, cold + moved) <= (1 - RELIEF_LEAST) * hot;
}

bool plan_cut(struct map *map, struct interval interval)
{
    return map_cut(map, interval.start) &&
           (interval.last == UINT64_MAX || map_cut(map, interval.last + 1));
}

void plan_tidy(struct map *map, unsigned shard_count)
{
    size_t crowded = min_u64((size_t)CROWDED_RANGES_PER_SHARD * shard_count, LIMIT_RANGES * 3 / 4);
    for (size_t i = map->range_count - 1; i > 0 && map->range_count > crowded; i--) {
        const struct range *range = &map->ranges[i];
        if (range->shard == range[-1].shard && !range->dedicated && !range[-1].dedicated)
            map_join(map, i);
    }
}
