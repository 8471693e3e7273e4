#include "storage/books/filter.h"
#include "tests/unit/keys.h"

// Adds the hashes of the numbers from `first` up to `end`, from an odd address.
static void add(struct filter *filter, uint64_t first, uint64_t end, uint64_t mask)
{
    char *bytes = malloc(1 + (end - first) * sizeof(uint64_t));
    require(bytes);
    for (uint64_t i = first; i < end; i++)
        store_le64(bytes + 1 + (i - first) * sizeof(uint64_t), scatter(i) & mask);
    filter_add(filter, bytes + 1, end - first);
    free(bytes);
}

static size_t present(const struct filter *filter, uint64_t first, uint64_t end, uint64_t mask)
{
    size_t count = 0;
    for (uint64_t i = first; i < end; i++)
        count += filter_may_contain(filter, scatter(i) & mask);
    return count;
}

TEST(a_filter_calls_nothing_absent_until_it_is_ready) // P1
{
    struct filter filter;
    filter_open(&filter, KIB);
    assert_int_equal(present(&filter, 0, 100, UINT64_MAX), 100);
    filter.ready = true;
    assert_int_equal(present(&filter, 0, 100, UINT64_MAX), 0);
    filter_close(&filter);
}

TEST(what_was_added_is_present_at_any_size_and_in_batches_of_any_length) // P1
{
    const size_t sizes[] = {0, 1000, 77 * KIB};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        struct filter filter;
        filter_open(&filter, sizes[i]);
        filter.ready = true;
        uint64_t end = 0;
        for (uint64_t length = 0; length < 100; end += length++)
            add(&filter, end, end + length, UINT64_MAX);
        assert_int_equal(present(&filter, 0, end, UINT64_MAX), end);
        filter_close(&filter);
    }
}

TEST(two_bytes_a_name_let_few_strangers_through_even_in_a_narrow_range)
{
    const uint64_t masks[] = {UINT64_MAX, UINT64_MAX >> 16};
    for (size_t i = 0; i < COUNT_OF(masks); i++) {
        struct filter filter;
        filter_open(&filter, 200000);
        filter.ready = true;
        add(&filter, 0, 100000, masks[i]);
        assert_in_range(present(&filter, 100000, 200000, masks[i]), 1, 200);
        filter_close(&filter);
    }
}

TEST(replacing_the_parts_sheds_stale_hashes_and_never_a_live_one) // P1
{
    struct filter filter;
    filter_open(&filter, 1001 * 64); // the parts are not all of one size
    filter.ready = true;
    add(&filter, 0, 30000, UINT64_MAX);
    for (unsigned index = 0; index < FILTER_PARTS; index++) {
        struct filter part;
        filter_open_part(&part, &filter, index);
        add(&part, 0, 10000, UINT64_MAX);
        filter_replace_part(&filter, &part);
        filter_close(&part);
        assert_int_equal(present(&filter, 0, 10000, UINT64_MAX), 10000);
    }
    assert_true(present(&filter, 10000, 30000, UINT64_MAX) < 3);
    filter_close(&filter);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_filter_calls_nothing_absent_until_it_is_ready),
        cmocka_unit_test(what_was_added_is_present_at_any_size_and_in_batches_of_any_length),
        cmocka_unit_test(two_bytes_a_name_let_few_strangers_through_even_in_a_narrow_range),
        cmocka_unit_test(replacing_the_parts_sheds_stale_hashes_and_never_a_live_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
