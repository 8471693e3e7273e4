#include "core/clock.h"
#include "core/ids.h"
#include "core/limits.h"
#include "tests/unit/unit.h"

#define NOW_MS (ID_DEFAULT_EPOCH_MS + 5000000)

static struct id_worker fresh_worker(uint64_t number)
{
    struct id_worker worker;
    id_worker_start(&worker, &ID_DEFAULT_LAYOUT, number, 0, number);
    return worker;
}

static uint64_t issue(struct id_worker *worker, uint64_t now_ms, uint64_t count)
{
    uint64_t first;
    require(id_worker_issue(worker, now_ms, count, &first));
    return first;
}

static uint64_t encode(const struct id_layout *layout, struct id_parts parts)
{
    uint64_t high = (parts.unix_ms - layout->epoch_ms) << layout->worker_bits | parts.worker;
    return high << layout->sequence_bits | parts.sequence;
}

static struct id_layout layout_of(const char *bits)
{
    struct id_layout layout = ID_DEFAULT_LAYOUT;
    struct fault fault;
    assert_int_equal(id_layout_parse_bits(&layout, bits, &fault), STATUS_OK);
    return layout;
}

TEST(published_twitter_and_discord_ids_decode)
{
    const struct {
        uint64_t id, epoch_ms;
        struct id_parts parts;
    } cases[] = {
        {1541815603606036480, 1288834974657, {1656432460105, 378, 0}},
        {175928847299117063, 1420070400000, {1462015105796, 32, 7}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct id_layout layout = {cases[i].epoch_ms, 41, 10, 12};
        struct id_parts parts = id_decode(&layout, cases[i].id);
        assert_memory_equal(&parts, &cases[i].parts, sizeof parts);
    }
}

TEST(bits_are_three_numbers_that_fit)
{
    struct id_layout layout = layout_of("39,16,8");
    assert_int_equal(layout.time_bits, 39);
    assert_int_equal(layout.worker_bits, 16);
    assert_int_equal(layout.sequence_bits, 8);
    const char *wrong[] = {"",          "41",      "41,10",     "41,10,",
                           "41,10,12,", "41,,12",  "41,10,-1",  "41,10,14",
                           "29,10,12",  "41,10,0", "41, 10,12", "41,18446744073709551615,12"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        struct fault fault;
        assert_int_equal(id_layout_parse_bits(&layout, wrong[i], &fault), STATUS_ERR);
        assert_contains(fault.text, "ID bits");
    }
}

TEST(one_id_a_millisecond_spreads_over_sixteen_buckets)
{
    struct id_worker worker = fresh_worker(3);
    unsigned buckets[16] = {0};
    for (uint64_t ms = 0; ms < 16000; ms++) {
        uint64_t id = issue(&worker, NOW_MS + ms, 1);
        assert_in_range(id_decode(&worker.layout, id).unix_ms, NOW_MS + ms, NOW_MS + ms + 1);
        buckets[id % 16]++;
    }
    for (size_t i = 0; i < COUNT_OF(buckets); i++)
        assert_in_range(buckets[i], 850, 1150);
}

TEST(large_batches_under_a_standing_clock_borrow_until_told_to_wait) // P5
{
    struct id_worker worker = fresh_worker(1023);
    uint64_t next = issue(&worker, NOW_MS, 1);
    next = id_successor(&worker.layout, next);
    int batches = 0;
    for (; !id_worker_must_wait(&worker, NOW_MS, ID_BORROW_NEXTID_MS); batches++) {
        assert_int_equal(issue(&worker, NOW_MS, LIMIT_IDS), next);
        for (int i = 0; i < LIMIT_IDS; i++)
            next = id_successor(&worker.layout, next);
    }
    assert_int_equal(batches, ID_BORROW_NEXTID_MS / (LIMIT_IDS / 4096) + 1);
    assert_false(id_worker_must_wait(&worker, NOW_MS, ID_BORROW_CLAIM_MS));
    assert_false(id_worker_must_wait(&worker, NOW_MS + LIMIT_IDS / 4096, ID_BORROW_NEXTID_MS));
}

TEST(after_puts_the_next_id_above_that_of_any_worker)
{
    for (uint64_t other = 4; other <= 6; other++) {
        struct id_worker worker = fresh_worker(5);
        uint64_t id = encode(&worker.layout, (struct id_parts){NOW_MS + 10000, other, 77});
        assert_true(id_worker_raise(&worker, NOW_MS, id));
        assert_true(issue(&worker, NOW_MS, 1) > id);
        assert_false(id_worker_must_wait(&worker, NOW_MS, ID_BORROW_NEXTID_MS));
    }
}

TEST(a_chain_of_afters_between_workers_does_not_outrun_the_clock)
{
    struct id_worker workers[] = {fresh_worker(3), fresh_worker(2), fresh_worker(1)};
    uint64_t now_ms = NOW_MS;
    uint64_t id = 0;
    for (unsigned step = 0; step < 100000; step++) {
        struct id_worker *worker = &workers[step % COUNT_OF(workers)];
        while (id_worker_must_wait(worker, now_ms, ID_BORROW_NEXTID_MS))
            now_ms++;
        assert_true(id_worker_raise(worker, now_ms, id));
        id = issue(worker, now_ms, 1);
    }
    assert_true(id_decode(&workers[0].layout, id).unix_ms < now_ms + 1000);
}

TEST(after_refuses_an_id_over_ten_seconds_ahead_and_changes_nothing)
{
    struct id_worker worker = fresh_worker(5);
    uint64_t id = encode(&worker.layout, (struct id_parts){NOW_MS + 10001, 0, 0});
    assert_false(id_worker_raise(&worker, NOW_MS, id));
    assert_false(id_worker_raise(&worker, NOW_MS, UINT64_MAX));
    assert_int_equal(worker.floor, 0);
}

TEST(the_ceiling_is_raised_about_twice_a_second)
{
    struct id_worker worker = fresh_worker(0);
    int raises = 0;
    for (uint64_t ms = 0; ms < 10000; ms++) {
        uint64_t ceiling = worker.ceiling;
        issue(&worker, NOW_MS + ms, 100);
        assert_true(ms == 0 || worker.floor <= ceiling);
        raises += worker.ceiling != ceiling;
    }
    assert_in_range(raises, 19, 21);
}

TEST(quick_restarts_do_not_add_a_second_each)
{
    struct id_worker worker = fresh_worker(0);
    uint64_t id = 0;
    for (int restart = 0; restart < 50; restart++) {
        id_worker_start(&worker, &ID_DEFAULT_LAYOUT, 0, worker.ceiling, 0);
        id = issue(&worker, NOW_MS, 1);
    }
    assert_true(id_decode(&worker.layout, id).unix_ms < NOW_MS + 2 * ID_CEILING_LEAD_MS);
}

TEST(an_epoch_that_runs_out_is_an_error_and_never_wraps) // P5
{
    const char *layouts[] = {"41,10,12", "42,10,12", "30,0,1", "63,0,1", "52,0,12"};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        struct id_layout layout = layout_of(layouts[i]);
        uint64_t end_ms = id_layout_end_ms(&layout);
        struct id_worker worker;
        id_worker_start(&worker, &layout, 0, 0, i);
        uint64_t id;
        assert_false(id_worker_issue(&worker, end_ms, 1, &id));
        uint64_t last = 0;
        for (; id_worker_issue(&worker, end_ms - 3, 1, &id); last = id)
            require(id > last);
        struct id_parts final = {end_ms - 1, 0, (1U << layout.sequence_bits) - 1};
        assert_int_equal(last, encode(&layout, final));
        id_worker_start(&worker, &layout, 0, worker.ceiling, i);
        assert_false(id_worker_issue(&worker, end_ms - 3, 1, &id));
    }
}

TEST(a_clock_before_the_epoch_still_gives_rising_ids_and_never_zero)
{
    struct id_worker worker = fresh_worker(0);
    uint64_t first = issue(&worker, 0, 1);
    assert_true(first > 0);
    assert_true(issue(&worker, 0, 1) > first);
}

static void run_history(const struct id_layout *layout, uint64_t random)
{
    static const int64_t steps_ms[] = {-8 * 3600000, -1000, -5, 5, 900, 3600000};
    uint64_t number = random_below(&random, UINT64_C(1) << layout->worker_bits);
    struct instant now = {(NOW_MS + 86400000) * US_PER_MS, 0};
    struct clock clock;
    struct id_worker worker;
    uint64_t stored_ms = NOW_MS;
    uint64_t stored_ceiling = 0;
    uint64_t highest = 0;
    for (int round = 0; round < 2000; round++) {
        uint64_t elapsed = random_below(&random, one_in(&random, 20) ? 3000000 : 300);
        now.monotonic_us += elapsed;
        now.wall_us += elapsed + (one_in(&random, 30) ? PICK(&random, steps_ms) * US_PER_MS : 0);
        if (round == 0 || one_in(&random, 40)) {
            clock_start(&clock, stored_ms, now);
            id_worker_start(&worker, layout, number, stored_ceiling, random_next(&random));
        }
        clock_advance(&clock, now);
        uint64_t ahead = clock_ms(&clock) + random_below(&random, 12000);
        uint64_t after =
            encode(layout, (struct id_parts){ahead, 0, 0}) |
            random_below(&random, UINT64_C(1) << (layout->worker_bits + layout->sequence_bits));
        if (!one_in(&random, 100) || !id_worker_raise(&worker, clock_ms(&clock), after))
            after = 0;

        uint64_t count = 1 + random_below(&random, one_in(&random, 50) ? 5000 : 3);
        uint64_t id = issue(&worker, clock_ms(&clock), count);
        require(id > highest && id > after);
        require(id_decode(layout, id).unix_ms >= clock_ms(&clock));
        for (highest = id; --count > 0; highest = id) {
            id = id_successor(layout, id);
            require(id > highest);
        }
        assert_int_equal(id_decode(layout, highest).worker, number);
        // As in a shard, only a ceiling that has changed is written.
        if (worker.ceiling != stored_ceiling)
            stored_ms = clock_ms(&clock);
        stored_ceiling = worker.ceiling;
    }
}

TEST(ids_only_rise_through_clock_steps_afters_and_restarts) // P5
{
    const char *layouts[] = {"41,10,12", "42,10,12", "39,16,8", "41,0,22", "40,22,1", "63,0,1"};
    for (uint64_t seed = 0; seed < 120; seed++) {
        struct id_layout layout = layout_of(layouts[seed % COUNT_OF(layouts)]);
        run_history(&layout, seed);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(published_twitter_and_discord_ids_decode),
        cmocka_unit_test(bits_are_three_numbers_that_fit),
        cmocka_unit_test(one_id_a_millisecond_spreads_over_sixteen_buckets),
        cmocka_unit_test(large_batches_under_a_standing_clock_borrow_until_told_to_wait),
        cmocka_unit_test(after_puts_the_next_id_above_that_of_any_worker),
        cmocka_unit_test(a_chain_of_afters_between_workers_does_not_outrun_the_clock),
        cmocka_unit_test(after_refuses_an_id_over_ten_seconds_ahead_and_changes_nothing),
        cmocka_unit_test(the_ceiling_is_raised_about_twice_a_second),
        cmocka_unit_test(quick_restarts_do_not_add_a_second_each),
        cmocka_unit_test(an_epoch_that_runs_out_is_an_error_and_never_wraps),
        cmocka_unit_test(a_clock_before_the_epoch_still_gives_rising_ids_and_never_zero),
        cmocka_unit_test(ids_only_rise_through_clock_steps_afters_and_restarts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
