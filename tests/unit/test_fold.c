// Folding, by example. test_fold_oracles.c compares it with ICU and with Unicode's own files.
#include "core/names/fold.h"
#include "tests/unit/icu_heap.h"
#include "tests/unit/unit.h"

static struct folder folder;

static const char *refusal(enum fold_rule rule, struct text spelling)
{
    char name[LIMIT_NAME];
    size_t length;
    const char *why = fold_name(&folder, rule, spelling, name, &length);
    assert_true(!why || strlen(why) <= 120);
    return why;
}

static void assert_folds(enum fold_rule rule, struct text spelling, struct text expected)
{
    char name[LIMIT_NAME];
    size_t length;
    assert_null(fold_name(&folder, rule, spelling, name, &length));
    assert_text_equal(((struct text){name, length}), expected);
}

// Valid until the next call.
static struct text repeated(const char *head, const char *part, size_t count)
{
    static char bytes[2 * LIMIT_SPELLING];
    char *end = stpcpy(bytes, head);
    while (count-- > 0)
        end = stpcpy(end, part);
    return text_of(bytes);
}

static void assert_pairs_fold(const char *pairs[][2], size_t count)
{
    for (size_t i = 0; i < count; i++)
        assert_folds(FOLD_CASEFOLD, text_of(pairs[i][0]), text_of(pairs[i][1]));
}

TEST(spellings_of_one_name_fold_alike)
{
    const char *pairs[][2] = {
        {"Alice", "alice"},
        {"\u00e9", "\u00e9"},
        {"e\u0301", "\u00e9"},
        {"\ufb01", "fi"},
        {"\uff21", "a"},
        {"\u00df", "ss"},
        {"\u03c2", "\u03c3"},
        {"\u1d2e", "b"},
        {"a\u200db", "ab"},
        {"a\u200eb", "ab"},
        {"\u03b1\u0345\u0301", "\u03ac\u03b9"},
        {"\u03b1\u0301\u0345", "\u03ac\u03b9"},
        {"\u1112\u1161\u11ab", "\ud55c"},
    };
    assert_pairs_fold(pairs, COUNT_OF(pairs));
}

TEST(accents_and_look_alikes_stay_apart)
{
    const char *pairs[][2] = {
        {"\u00c9", "\u00e9"}, {"E", "e"},           {"\u0130", "i\u0307"},
        {"I", "i"},           {"\u0430", "\u0430"}, {"rn", "rn"},
        {"1", "1"},           {"0", "0"},           {"O", "o"},
    };
    assert_pairs_fold(pairs, COUNT_OF(pairs));
}

TEST(white_space_is_trimmed_and_collapsed_even_where_folding_made_it)
{
    const char *pairs[][2] = {
        {"  Mary   Ann ", "mary ann"},
        {"a\u00a0\u3000b", "a b"},
        {"a\u1680b\u2028c\u2029", "a b c"},
        {"a \u200b b", "a b"},
        {"\u00b4a", "\u0301a"},
        {"a \u00b4", "a \u0301"},
    };
    assert_pairs_fold(pairs, COUNT_OF(pairs));
}

TEST(unsafe_spellings_are_refused_under_both_rules)
{
    const struct {
        struct text spelling;
        const char *why;
    } cases[] = {
        {TEXT(""), "empty"},
        {TEXT("a\xe2\x80\xaez"), "bidirectional"}, // NOLINT(misc-misleading-bidirectional)
        {TEXT("a\xe2\x81\xa6z"), "bidirectional"}, // NOLINT(misc-misleading-bidirectional)
        {TEXT("a\u2065b"), "unassigned"},
        {TEXT("\ua7cb"), "unassigned"},
        {TEXT("\uffff"), "unassigned"},
        {TEXT("ali\0ce"), "control"},
        {TEXT("alice\n"), "control"},
        {TEXT("al\tice"), "control"},
        {TEXT("alice\x7f"), "control"},
        {TEXT("alice\xc2\x85"), "control"},
        {TEXT("caf\xe9"), "UTF-8"},
        {TEXT("\xc1\x81"), "UTF-8"},
        {TEXT("\xed\xa0\x80"), "UTF-8"},
        {TEXT("\xf4\x90\x80\x80"), "UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_contains(refusal(FOLD_CASEFOLD, cases[i].spelling), cases[i].why);
        assert_contains(refusal(FOLD_EXACT, cases[i].spelling), cases[i].why);
    }
}

TEST(a_name_that_folds_to_nothing_is_refused)
{
    assert_contains(refusal(FOLD_CASEFOLD, TEXT("\u200b")), "empty");
    assert_contains(refusal(FOLD_CASEFOLD, TEXT("\u3164")), "empty");
    assert_contains(refusal(FOLD_CASEFOLD, TEXT("     ")), "empty");
}

TEST(exact_keeps_the_bytes)
{
    const char *spellings[] = {"aB", "AbCdE", "AbCdEfGhIjK", " a  B ", "E\u0301\u200d\ufb01"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_folds(FOLD_EXACT, text_of(spellings[i]), text_of(spellings[i]));
}

TEST(the_limit_on_a_name_applies_after_folding)
{
    for (enum fold_rule rule = FOLD_CASEFOLD; rule <= FOLD_EXACT; rule++) {
        assert_null(refusal(rule, repeated("", "a", LIMIT_NAME)));
        assert_contains(refusal(rule, repeated("", "a", LIMIT_NAME + 1)), "255");
        assert_null(refusal(rule, repeated("a", "\u044f", 127)));
        assert_contains(refusal(rule, repeated("", "\u044f", 128)), "255");
    }
    assert_null(refusal(FOLD_CASEFOLD, repeated("", "\ufdfa", 7)));
    assert_contains(refusal(FOLD_CASEFOLD, repeated("", "\ufdfa", 8)), "255");
    assert_null(refusal(FOLD_CASEFOLD, repeated("", "\U0001d400", LIMIT_NAME)));
}

TEST(the_limit_on_a_spelling_applies_before_folding)
{
    assert_folds(FOLD_CASEFOLD, repeated("a", " ", LIMIT_SPELLING - 1), TEXT("a"));
    assert_contains(refusal(FOLD_CASEFOLD, repeated("a", " ", LIMIT_SPELLING)), "1024");
}

TEST(a_run_of_marks_is_refused_only_when_it_cannot_fit)
{
    assert_null(refusal(FOLD_CASEFOLD, repeated("u\u0308\u0304", "\u0301", 126)));
    assert_null(refusal(FOLD_CASEFOLD, repeated("a", "\u0316\u034f", 127)));
    assert_contains(refusal(FOLD_CASEFOLD, repeated("a", "\u0316", 128)), "255");
    assert_contains(refusal(FOLD_CASEFOLD, repeated("a", "\u0301\u0316", 255)), "255");
}

TEST(the_spellings_that_grow_most_allocate_nothing) // P8
{
    size_t before = icu_allocations;
    assert_true(before > 0);
    assert_contains(refusal(FOLD_CASEFOLD, repeated("a", "\ufdfa", 341)), "255");
    assert_contains(refusal(FOLD_CASEFOLD, repeated("\u00df", "\u0390", 511)), "255");
    assert_contains(refusal(FOLD_CASEFOLD, repeated("", "\U0001d160", 256)), "255");
    assert_int_equal(icu_allocations, before);
}

TEST(a_store_refuses_code_points_newer_than_its_own_unicode)
{
    static struct folder older;
    struct fault fault;
    assert_int_equal(fold_open(&older, "13.0", &fault), STATUS_OK);
    const char *newer[] = {"\u2c2f", "\U0001fae8"}; // from 14.0 and 15.0
    for (size_t i = 0; i < COUNT_OF(newer); i++) {
        char name[LIMIT_NAME];
        size_t length;
        assert_contains(fold_name(&older, FOLD_CASEFOLD, text_of(newer[i]), name, &length),
                        "unassigned");
        assert_null(refusal(FOLD_CASEFOLD, text_of(newer[i])));
    }
    assert_int_not_equal(fold_digest(&older), fold_digest(&folder));
}

TEST(a_store_opens_only_under_an_icu_that_knows_its_unicode)
{
    static struct folder other;
    struct fault fault;
    assert_int_equal(fold_open(&other, "99.0", &fault), STATUS_ERR);
    assert_contains(fault.text, "newer ICU");
    assert_int_equal(fold_open(&other, "soon", &fault), STATUS_ERR);
    char loaded[U_MAX_VERSION_STRING_LENGTH];
    fold_unicode_version(loaded);
    assert_int_equal(fold_open(&other, loaded, &fault), STATUS_OK);
}

TEST(the_digest_is_the_one_that_existing_stores_hold)
{
    assert_int_equal(fold_digest(&folder), 0xde1474c3e8126299U);
}

TEST(the_digest_notices_another_folding)
{
    static struct folder changed;
    changed = folder;
    UErrorCode error = U_ZERO_ERROR;
    changed.casefold = unorm2_getNFKCInstance(&error);
    assert_int_not_equal(fold_digest(&changed), fold_digest(&folder));
}

int main(void)
{
    count_icu_allocations();
    struct fault fault;
    require(fold_open(&folder, "15.0", &fault) == STATUS_OK);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_name_fold_alike),
        cmocka_unit_test(accents_and_look_alikes_stay_apart),
        cmocka_unit_test(white_space_is_trimmed_and_collapsed_even_where_folding_made_it),
        cmocka_unit_test(unsafe_spellings_are_refused_under_both_rules),
        cmocka_unit_test(a_name_that_folds_to_nothing_is_refused),
        cmocka_unit_test(exact_keeps_the_bytes),
        cmocka_unit_test(the_limit_on_a_name_applies_after_folding),
        cmocka_unit_test(the_limit_on_a_spelling_applies_before_folding),
        cmocka_unit_test(a_run_of_marks_is_refused_only_when_it_cannot_fit),
        cmocka_unit_test(the_spellings_that_grow_most_allocate_nothing),
        cmocka_unit_test(a_store_refuses_code_points_newer_than_its_own_unicode),
        cmocka_unit_test(a_store_opens_only_under_an_icu_that_knows_its_unicode),
        cmocka_unit_test(the_digest_is_the_one_that_existing_stores_hold),
        cmocka_unit_test(the_digest_notices_another_folding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
