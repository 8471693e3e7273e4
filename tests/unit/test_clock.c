#include "core/clock.h"
#include "tests/unit/unit.h"

#define START_MS UINT64_C(1800000000000)
#define MINUTE_US ((int64_t)US_PER_S * 60)
#define DAY_US (MINUTE_US * 60 * 24)

static struct clock guard;
static struct instant now;

static void start_after(int64_t downtime_us)
{
    now = (struct instant){START_MS * US_PER_MS + downtime_us, 5 * US_PER_S};
    clock_start(&guard, START_MS, now);
}

// Lets time pass while the wall clock also steps. Returns how far the guarded time moved.
static uint64_t pass(uint64_t elapsed_us, int64_t step_us)
{
    uint64_t before = guard.now_us;
    now.monotonic_us += elapsed_us;
    now.wall_us += elapsed_us + step_us;
    clock_advance(&guard, now);
    return guard.now_us - before;
}

TEST(a_step_back_neither_stops_nor_turns_the_clock) // P5
{
    start_after(0);
    assert_int_equal(pass(100, -5000), 100);
    assert_int_equal(pass(100, -MINUTE_US * 60 * 8), 100);
    assert_int_equal(pass(US_PER_S, 0), US_PER_S);
    assert_int_equal(guard.steps_back, 2);
}

TEST(a_small_step_forward_is_followed_at_once)
{
    start_after(0);
    assert_int_equal(pass(100, CLOCK_LEAP_US), 100 + CLOCK_LEAP_US);
    assert_int_equal(guard.leap_us, 0);
}

TEST(a_leap_of_a_year_for_a_moment_is_reported_and_forgotten)
{
    start_after(0);
    assert_int_equal(pass(100, 365 * DAY_US), 100);
    assert_int_equal(guard.leap_us, 365 * DAY_US);
    assert_int_equal(pass(100, -365 * DAY_US), 100);
    assert_int_equal(guard.leap_us, 0);
}

TEST(a_leap_is_accepted_once_it_has_lasted_ten_minutes)
{
    start_after(0);
    pass(0, DAY_US);
    assert_int_equal(pass(10 * MINUTE_US - 1, 0), 10 * MINUTE_US - 1);
    assert_int_equal(pass(1, 0), DAY_US + 1);
    assert_int_equal(guard.leap_us, 0);
}

TEST(a_leap_that_changes_or_pauses_starts_its_ten_minutes_again)
{
    start_after(0);
    pass(0, DAY_US);
    pass(9 * MINUTE_US, DAY_US);
    assert_int_equal(pass(9 * MINUTE_US, 0), 9 * MINUTE_US);
    pass(1, -2 * DAY_US);
    pass(1, 2 * DAY_US);
    assert_int_equal(pass(9 * MINUTE_US, 0), 9 * MINUTE_US);
}

TEST(a_leap_of_over_thirty_days_waits_for_the_operator)
{
    start_after(0);
    pass(0, 31 * DAY_US);
    assert_int_equal(pass(DAY_US, 0), DAY_US);
    clock_accept(&guard);
    assert_int_equal(guard.now_us, now.wall_us);
    clock_accept(&guard);
    assert_int_equal(guard.now_us, now.wall_us);
}

TEST(a_downtime_of_over_thirty_days_waits_for_the_operator)
{
    start_after(30 * DAY_US);
    assert_int_equal(guard.now_us, now.wall_us);
    start_after(31 * DAY_US);
    assert_int_equal(clock_ms(&guard), START_MS);
    assert_int_equal(guard.leap_us, 31 * DAY_US);
}

TEST(a_restart_with_an_earlier_wall_clock_goes_on_from_the_stored_time)
{
    start_after(-DAY_US);
    assert_int_equal(clock_ms(&guard), START_MS);
    assert_int_equal(pass(100, 0), 100);
}

TEST(whatever_the_wall_clock_does_time_keeps_pace_and_never_overtakes_it)
{
    static const int64_t scales[] = {1, 5000, 2000000, MINUTE_US, 60 * DAY_US};
    uint64_t random = 1;
    start_after(0);
    for (int round = 0; round < 100000; round++) {
        uint64_t elapsed = random_below(&random, one_in(&random, 4) ? 11 * MINUTE_US : 1000);
        int64_t scale = PICK(&random, scales);
        int64_t offset = (int64_t)random_below(&random, 2 * scale) - scale;
        int64_t step = one_in(&random, 4) ? (int64_t)(guard.now_us - now.wall_us) + offset : 0;
        uint64_t moved = pass(elapsed, step);
        assert_in_range(moved, elapsed, elapsed + CLOCK_OPERATOR_US);
        if (moved > elapsed)
            assert_int_equal(guard.now_us, now.wall_us);
        assert_int_equal(guard.now_us + guard.leap_us, max_u64(guard.now_us, now.wall_us));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_step_back_neither_stops_nor_turns_the_clock),
        cmocka_unit_test(a_small_step_forward_is_followed_at_once),
        cmocka_unit_test(a_leap_of_a_year_for_a_moment_is_reported_and_forgotten),
        cmocka_unit_test(a_leap_is_accepted_once_it_has_lasted_ten_minutes),
        cmocka_unit_test(a_leap_that_changes_or_pauses_starts_its_ten_minutes_again),
        cmocka_unit_test(a_leap_of_over_thirty_days_waits_for_the_operator),
        cmocka_unit_test(a_downtime_of_over_thirty_days_waits_for_the_operator),
        cmocka_unit_test(a_restart_with_an_earlier_wall_clock_goes_on_from_the_stored_time),
        cmocka_unit_test(whatever_the_wall_clock_does_time_keeps_pace_and_never_overtakes_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
