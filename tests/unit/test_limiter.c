// The limit on each client's new reservations.
#include "core/claims/limiter.h"
#include "tests/unit/unit.h"

#include <pthread.h>
#include <stdatomic.h>

#define START_MS UINT64_C(1800000000000)
#define PER_MINUTE(count) ((struct rate){count, 60000})

static struct limiter *limiter;

static int set_up(__attribute__((unused)) void **state)
{
    limiter = limiter_new(KIB, 1);
    return 0;
}

static int tear_down(__attribute__((unused)) void **state)
{
    free(limiter);
    return 0;
}

#define AFRESH(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

// At 60 a minute.
static uint64_t take(const char *client, unsigned count, uint64_t elapsed_ms)
{
    return limiter_take(limiter, 0, text_of(client), PER_MINUTE(60), count, START_MS + elapsed_ms);
}

TEST(a_bucket_gives_its_count_at_once_and_then_tells_the_exact_wait)
{
    assert_int_equal(take("ann", 59, 0), 0);
    assert_int_equal(take("ann", 3, 0), 2000); // and takes none
    assert_int_equal(take("ann", 1, 0), 0);
    assert_int_equal(take("ann", 1, 999), 1);
    assert_int_equal(take("ann", 1, 1000), 0);
    assert_int_equal(take("ann", 60, 3600000), 0);
    assert_int_equal(take("ann", 1, 3600000), 1000); // a long rest saves up no more
}

TEST(each_client_of_each_namespace_has_its_own_bucket)
{
    assert_int_equal(take("ann", 60, 0), 0);
    assert_int_equal(take("bob", 60, 0), 0);
    assert_int_equal(limiter_take(limiter, 1, TEXT("ann"), PER_MINUTE(60), 60, START_MS), 0);
}

TEST(a_refund_gives_back_what_was_taken)
{
    assert_int_equal(take("ann", 60, 0), 0);
    limiter_refund(limiter, 0, TEXT("ann"), PER_MINUTE(60), 2);
    assert_int_equal(take("ann", 2, 0), 0);
    assert_int_equal(take("ann", 1, 0), 1000);
}

TEST(a_raised_rate_applies_at_once)
{
    assert_int_equal(take("ann", 60, 0), 0);
    assert_int_equal(limiter_take(limiter, 0, TEXT("ann"), (struct rate){10, 1000}, 1, START_MS),
                     100);
}

TEST(a_core_that_read_the_time_a_little_earlier_sees_the_same_bucket)
{
    assert_int_equal(take("ann", 59, 20), 0);
    assert_int_equal(take("ann", 1, 0), 0);
    assert_int_equal(take("ann", 1, 20), 1000);
}

TEST(a_crowd_of_strangers_neither_frees_a_client_at_its_limit_nor_waits_for_it) // P8
{
    assert_int_equal(take("ann", 60, 0), 0);
    for (unsigned i = 0; i < 10000; i++) {
        char stranger[16];
        (void)sprintf(stranger, "%u", i);
        assert_int_equal(take(stranger, 1, 0), 0);
    }
    assert_int_equal(take("ann", 1, 0), 1000);
}

enum {
    RACE_TOKENS = 100000
};

static void *race(void *granted)
{
    for (unsigned i = 0; i < RACE_TOKENS; i++)
        if (limiter_take(limiter, 0, TEXT("ann"), PER_MINUTE(RACE_TOKENS), 1, START_MS) == 0)
            atomic_fetch_add((atomic_uint *)granted, 1);
    return NULL;
}

TEST(cores_that_race_get_the_count_between_them)
{
    atomic_uint granted = 0;
    pthread_t threads[4];
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        require(pthread_create(&threads[i], NULL, race, (void *)&granted) == 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(granted, RACE_TOKENS);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        AFRESH(a_bucket_gives_its_count_at_once_and_then_tells_the_exact_wait),
        AFRESH(each_client_of_each_namespace_has_its_own_bucket),
        AFRESH(a_refund_gives_back_what_was_taken),
        AFRESH(a_raised_rate_applies_at_once),
        AFRESH(a_core_that_read_the_time_a_little_earlier_sees_the_same_bucket),
        AFRESH(a_crowd_of_strangers_neither_frees_a_client_at_its_limit_nor_waits_for_it),
        AFRESH(cores_that_race_get_the_count_between_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
