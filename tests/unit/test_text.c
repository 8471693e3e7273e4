#include "core/status.h"
#include "tests/unit/unit.h"

TEST(a_word_matches_in_any_case_and_only_whole)
{
    assert_true(text_is_word(TEXT("cLaIm"), "CLAIM"));
    assert_true(text_is_word(TEXT(""), ""));
    assert_false(text_is_word(TEXT("CLAI"), "CLAIM"));
    assert_false(text_is_word(TEXT("CLAIMS"), "CLAIM"));
    assert_false(text_is_word(TEXT("CLAIM\0"), "CLAIM"));
    assert_false(text_is_word(TEXT("{"), "["));
}

TEST(numbers_are_read_up_to_the_largest)
{
    uint64_t number = 1;
    assert_true(text_to_number(TEXT("0"), &number));
    assert_int_equal(number, 0);
    assert_true(text_to_number(TEXT("000000000000000000000042"), &number));
    assert_int_equal(number, 42);
    assert_true(text_to_number(TEXT("18446744073709551615"), &number));
    assert_int_equal(number, UINT64_MAX);
}

TEST(anything_but_digits_that_fit_is_not_a_number)
{
    const char *wrong[] = {"",
                           "-1",
                           "+1",
                           " 1",
                           "1 ",
                           "1.0",
                           "/",
                           ":",
                           "0x10",
                           "\xb1",
                           "18446744073709551616",
                           "100000000000000000000"};
    uint64_t number;
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        assert_false(text_to_number(text_of(wrong[i]), &number));
}

TEST(an_excerpt_cannot_drive_a_terminal)
{
    char excerpt[TEXT_EXCERPT_SIZE];
    assert_string_equal(text_excerpt(TEXT("a\r\n\x1b[0m\x7f\x9b\0~"), excerpt), "a???[0m???~");
}

TEST(an_excerpt_shows_where_it_was_cut)
{
    char bytes[2 * TEXT_EXCERPT_SIZE];
    memset(bytes, 'x', sizeof bytes);
    for (size_t length = 0; length <= sizeof bytes; length++) {
        char excerpt[TEXT_EXCERPT_SIZE];
        size_t kept = strspn(text_excerpt((struct text){bytes, length}, excerpt), "x");
        assert_int_equal(kept, min_u64(length, TEXT_EXCERPT_SIZE - sizeof "..."));
        assert_string_equal(excerpt + kept, kept < length ? "..." : "");
    }
}

TEST(trouble_with_a_disk_is_doubt_and_never_a_no) // P4
{
    assert_string_equal(status_word(STATUS_IO), "UNAVAILABLE");
    assert_string_equal(status_word(STATUS_DAMAGED), "UNAVAILABLE");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_word_matches_in_any_case_and_only_whole),
        cmocka_unit_test(numbers_are_read_up_to_the_largest),
        cmocka_unit_test(anything_but_digits_that_fit_is_not_a_number),
        cmocka_unit_test(an_excerpt_cannot_drive_a_terminal),
        cmocka_unit_test(an_excerpt_shows_where_it_was_cut),
        cmocka_unit_test(trouble_with_a_disk_is_doubt_and_never_a_no),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
