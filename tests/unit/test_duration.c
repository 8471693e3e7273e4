#include "core/duration.h"
#include "tests/unit/unit.h"

TEST(a_duration_is_a_number_and_a_unit)
{
    const struct {
        const char *text;
        uint64_t ms;
    } cases[] = {
        {"0", 0},        {"0d", 0},       {"500ms", 500},    {"90s", 90000},
        {"15m", 900000}, {"1min", 60000}, {"12h", 43200000}, {"30d", 2592000000},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t ms = 1;
        assert_true(duration_parse(text_of(cases[i].text), &ms));
        assert_int_equal(ms, cases[i].ms);
    }
}

TEST(anything_else_is_refused)
{
    const char *cases[] = {"",    "15",  "m",  "-1s",   "1.5h",
                           "1 s", "1s ", "0x", "1h30m", "18446744073709552s"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t ms;
        assert_false(duration_parse(text_of(cases[i]), &ms));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_duration_is_a_number_and_a_unit),
        cmocka_unit_test(anything_else_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
