// The balancer's and the rebalance's choices, from meters that are fed as a shard feeds them.
#include "core/ranges/plan.h"
#include "tests/unit/keys.h"

enum {
    SHARDS = 4,
    PER_SECOND = 40000,
};

static struct map *map;
static struct round window;
static struct samples samples[SHARDS];
static uint64_t chance = 1;

static int set_up(__attribute__((unused)) void **state)
{
    map = map_new_even(SHARDS);
    for (unsigned shard = 0; shard < SHARDS; shard++) {
        window.answers[shard] = calloc(1, sizeof(struct request) + survey_size(1, true));
        *request_survey(window.answers[shard]) = (struct survey){.plots_most = 1, .plot_count = 1};
    }
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    for (unsigned shard = 0; shard < SHARDS; shard++)
        free(window.answers[shard]);
    free(map);
    return 0;
}

static struct meter *meter_of(unsigned shard)
{
    return &request_survey(window.answers[shard])->plots[0].meter;
}

// Nine requests in ten are for a hash below `hot_end`. Returns the busiest shard's number of them.
static uint64_t run_second(uint64_t hot_end, unsigned requests)
{
    for (unsigned shard = 0; shard < SHARDS; shard++)
        *meter_of(shard) = (struct meter){0};
    for (unsigned i = 0; i < requests; i++) {
        struct request request = {.hash = random_below(&chance, i % 10 ? hot_end : UINT64_MAX)};
        unsigned shard = map_find(map, request.hash)->shard;
        meter_note(meter_of(shard), STATUS_OK, 100);
        samples_note(&samples[shard], &request);
    }
    uint64_t most = 0;
    for (unsigned shard = 0; shard < SHARDS; shard++) {
        samples_close_window(&samples[shard],
                             survey_samples(request_survey(window.answers[shard])));
        most = max_u64(most, meter_of(shard)->requests);
    }
    return most;
}

static void carry_out(struct step_plan plan)
{
    assert_true(plan_cut(map, plan.interval));
    size_t index = map_index(map, plan.interval.start);
    assert_true(interval_equal(map_interval(map, index), plan.interval));
    assert_int_equal(map->ranges[index].shard, plan.from);
    map->ranges[index].shard = plan.to;
}

// Returns the number of moves.
static unsigned balance(uint64_t hot_end, unsigned requests, unsigned seconds)
{
    unsigned moves = 0;
    for (struct step_plan plan; seconds > 0; seconds--) {
        run_second(hot_end, requests);
        if (plan_by_load(map, &window, SHARDS, US_PER_S, &plan)) {
            carry_out(plan);
            moves++;
        }
    }
    return moves;
}

TEST(one_hot_name_causes_no_move)
{
    assert_int_equal(balance(1, PER_SECOND, 20), 0);
}

TEST(a_skew_under_light_load_causes_no_move)
{
    assert_int_equal(balance(UINT64_MAX / SHARDS, 4000, 5), 0);
}

TEST(a_skew_is_evened_out_and_then_nothing_moves)
{
    uint64_t hot_end = UINT64_MAX / SHARDS;
    assert_in_range(balance(hot_end, PER_SECOND, 8), SHARDS - 1, 2 * SHARDS - 2);
    assert_in_range(run_second(hot_end, PER_SECOND), 0, PER_SECOND / SHARDS * 5 / 4);
    assert_int_equal(balance(hot_end, PER_SECOND, 30), 0);
}

TEST(what_is_quarantined_stays_where_it_is)
{
    map_add_quarantine(map, (struct quarantine){{7, 7}, CAUSE_OPERATOR});
    assert_int_equal(balance(UINT64_MAX / SHARDS, PER_SECOND, 2), 0);
}

TEST(a_rebalance_gives_each_shard_that_answers_an_equal_share)
{
    map->range_count = 1;
    window.answers[SHARDS - 1]->status = STATUS_UNAVAILABLE;
    unsigned moves = 0;
    for (struct step_plan plan; plan_evenly(map, &window, SHARDS, &plan); carry_out(plan))
        require(++moves < SHARDS - 1);
    double shares[SHARDS] = {0};
    for (size_t i = 0; i < map->range_count; i++)
        shares[map->ranges[i].shard] += interval_share(map_interval(map, i));
    for (unsigned shard = 0; shard < SHARDS - 1; shard++)
        assert_in_range(shares[shard] * 1000, 326, 340);
}

TEST(a_meter_tells_refusals_from_errors_and_latencies_within_a_quarter)
{
    struct meter meter = {0};
    assert_int_equal(meter_latency_us(&meter, 0.5), 0);
    for (uint32_t us = 1; us <= 1000; us++)
        meter_note(&meter, us <= 10 ? STATUS_TRYAGAIN : us <= 30 ? STATUS_NO : STATUS_OK, us);
    assert_true(meter.requests == 1000 && meter.refusals == 20 && meter.errors == 10);
    assert_in_range(meter_latency_us(&meter, 0.5), 375, 625);
    assert_in_range(meter_latency_us(&meter, 0.99), 740, 1240);
    meter_note(&meter, STATUS_OK, UINT32_MAX);
    assert_true(meter_latency_us(&meter, 1) > 10 * US_PER_S);
}

#define WITH_MAP(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_MAP(one_hot_name_causes_no_move),
        WITH_MAP(a_skew_under_light_load_causes_no_move),
        WITH_MAP(a_skew_is_evened_out_and_then_nothing_moves),
        WITH_MAP(what_is_quarantined_stays_where_it_is),
        WITH_MAP(a_rebalance_gives_each_shard_that_answers_an_equal_share),
        cmocka_unit_test(a_meter_tells_refusals_from_errors_and_latencies_within_a_quarter),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
