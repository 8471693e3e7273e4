// Look-alikes, as the guard compares them.
#include "core/names/confusables.h"
#include "core/names/policy.h"
#include "core/utf8.h"
#include "tests/unit/icu_heap.h"
#include "tests/unit/unit.h"

#include <unicode/uchar.h>
#include <unicode/uspoof.h>

enum {
    SEED = 7
};

static struct folder folder;
static struct skeletons *skeletons;

struct look {
    uint64_t hash, spelled, folded;
};

static struct look look_of(enum fold_rule rule, const char *spelling)
{
    char bytes[LIMIT_NAME];
    struct text name = {bytes, 0};
    require(!fold_name(&folder, rule, text_of(spelling), bytes, &name.length));
    struct policy policy = {.fold = rule};
    return (struct look){
        .hash = skeleton_hash(skeletons, name, SEED),
        .spelled = policy_digest(&policy, skeletons, text_of(spelling), SEED),
        .folded = policy_digest(&policy, skeletons, name, SEED),
    };
}

static bool conflict(enum fold_rule rule, const char *first, const char *second)
{
    struct look a = look_of(rule, first);
    struct look b = look_of(rule, second);
    return a.hash == b.hash && (a.spelled == b.spelled || a.spelled == b.folded ||
                                a.folded == b.spelled || a.folded == b.folded);
}

static void assert_pairs(enum fold_rule rule, const char *pairs[][2], size_t count, bool expected)
{
    for (size_t i = 0; i < count; i++)
        if (conflict(rule, pairs[i][0], pairs[i][1]) != expected)
            fail_msg("%s and %s, under rule %d", pairs[i][0], pairs[i][1], rule);
}

TEST(look_alikes_conflict)
{
    const char *pairs[][2] = {
        {"p\u0430ypal", "paypal"},
        {"rn", "m"},
        {"1", "l"},
        {"0", "O"},
        {"I", "l"},
        {"Ian", "lan"},
        {"g00gle", "google"},
        {"\u0412ob", "Bob"},
        {"\u0412IG", "BIG"},
        {"\u039dike", "Nike"},
        {"\u03bdisa", "visa"},
        {"\u03a5ahoo", "Yahoo"},
        {"\u0392\u0397", "BH"},
        {"\u041ca\u0445", "Max"},
        {"\u0451", "e\u0308"},
        {" I\u200dan  B", "lan B"},
        {"\uac00\u11a8", "\uac01"},
        {"\u0430\u0323\u0302", "\u1ead"},
        {"\u30ab", "\u529b"},
        {"\u0430\u0302\u0323", "\u1ead"},
    };
    assert_pairs(FOLD_CASEFOLD, pairs, COUNT_OF(pairs), true);
    assert_pairs(FOLD_EXACT, pairs, COUNT_OF(pairs), true);
}

TEST(names_that_can_be_told_apart_do_not)
{
    const char *pairs[][2] = {
        {"ian", "lan"}, {"\u00e9", "e"},      {"\u00e9a", "e\u00e1"}, {"\u00e9", "\u00e8"},
        {"van", "nan"}, {"you", "uoy"},       {"a b", "ab"},          {"\u0130", "i"},
        {"ab", "ba"},   {"\uac00", "\uac01"}, {"\u0105", "al"},
    };
    assert_pairs(FOLD_CASEFOLD, pairs, COUNT_OF(pairs), false);
    assert_pairs(FOLD_EXACT, pairs, COUNT_OF(pairs), false);
    assert_false(conflict(FOLD_DOMAIN, "stra\u00dfe", "strasse"));
}

TEST(case_tells_names_apart_only_where_it_is_not_folded)
{
    const char *pairs[][2] = {{"\u0412ob", "bob"}, {"\u041cax", "max"}, {"Abc", "\u0430bc"}};
    assert_pairs(FOLD_CASEFOLD, pairs, COUNT_OF(pairs), true);
    assert_pairs(FOLD_EXACT, pairs, COUNT_OF(pairs), false);
}

TEST(icus_confusables_share_a_digest_and_nearly_all_a_hash)
{
    UErrorCode error = U_ZERO_ERROR;
    USpoofChecker *checker = uspoof_open(&error);
    size_t count = 0;
    size_t other_digest = 0;
    size_t other_hash = 0;
    for (UChar32 c = 0; c < 0x20000; c++) {
        char itself[U8_MAX_LENGTH + 1] = {0};
        char skeleton[LIMIT_NAME] = {0};
        if (fold_refusal_of(&folder, c) || !u_isalnum(c) ||
            u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT))
            continue;
        utf8_store(itself, c);
        uspoof_getSkeletonUTF8(checker, 0, itself, -1, skeleton, sizeof skeleton, &error);
        if (strcmp(itself, skeleton) == 0)
            continue;
        count++;
        struct look a = look_of(FOLD_EXACT, itself);
        struct look b = look_of(FOLD_EXACT, skeleton);
        other_digest += a.spelled != b.spelled;
        other_hash += a.hash != b.hash;
        // A spelling and its name must meet on one shard.
        assert_int_equal(a.hash, look_of(FOLD_CASEFOLD, itself).hash);
    }
    uspoof_close(checker);
    require(U_SUCCESS(error));
    assert_true(count > 15000);
    // A few of ICU's skeletons have a skeleton of their own.
    assert_in_range(other_digest, 0, count / 1000);
    // Likenesses that would merge ASCII letters are dropped.
    assert_in_range(other_hash, 0, count / 80);
}

TEST(the_hash_keeps_the_latin_alphabet_apart_but_for_three_pairs)
{
    char merged[64] = "";
    char *end = merged;
    for (char a[] = "a"; a[0] <= 'z'; a[0]++)
        for (char b[] = {(char)(a[0] + 1), '\0'}; b[0] <= 'z'; b[0]++)
            if (look_of(FOLD_EXACT, a).hash == look_of(FOLD_EXACT, b).hash)
                end = stpcpy(stpcpy(stpcpy(end, a), b), " ");
    assert_string_equal(merged, "il nv uy ");
}

static int compare_looks(const void *first, const void *second)
{
    const struct look *a = first;
    const struct look *b = second;
    return memcmp(&a->hash, &b->hash, sizeof a->hash);
}

TEST(few_english_words_share_a_hash)
{
    enum {
        MOST = 1 << 20
    };
    FILE *file = fopen("/usr/share/dict/american-english-insane", "r");
    struct look *looks = malloc(MOST * sizeof *looks);
    require(file && looks);
    size_t count = 0;
    for (char line[256]; count < MOST && fgets(line, sizeof line, file); count++) {
        line[strcspn(line, "\n")] = '\0';
        looks[count] = look_of(FOLD_CASEFOLD, line);
    }
    assert_true(count > 600000);
    qsort(looks, count, sizeof *looks, compare_looks);
    for (size_t i = 16; i < count; i++)
        assert_int_not_equal(looks[i].hash, looks[i - 16].hash);
    free(looks);
    (void)fclose(file);
}

TEST(any_text_is_hashed_without_allocating) // P8
{
    const char *parts[] = {"\ufdfa", "%", "m", "\u0301\u0316", "\uac01", "\xff"};
    size_t before = icu_allocations;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char spelling[LIMIT_SPELLING + 8];
        for (char *end = spelling; end < spelling + LIMIT_SPELLING;)
            end = stpcpy(end, parts[i]);
        assert_int_not_equal(skeleton_hash(skeletons, text_of(spelling), 1),
                             skeleton_hash(skeletons, text_of(spelling), 2));
    }
    assert_int_equal(icu_allocations, before);
}

static struct skeletons *open_lines(struct text lines)
{
    return skeleton_open((struct text[]){lines, lines, lines});
}

TEST(a_stored_table_alone_gives_the_hashes_that_existing_stores_hold)
{
    struct skeletons *own = open_lines(TEXT("xyz\n\u00e9e\u0301\n\u200d\n\u1100k\n"));
    require(own);
    assert_int_equal(skeleton_hash(own, TEXT("ax\u200d"), SEED),
                     skeleton_hash(own, TEXT("ayz"), SEED));
    assert_int_not_equal(skeleton_hash(own, TEXT("m"), SEED), skeleton_hash(own, TEXT("rn"), SEED));
    assert_int_equal(skeleton_hash(own, TEXT(" x\u00e9\u0316  \uac01 "), SEED),
                     0x8c5eb0c3e4293f21U);
    skeleton_release(own);
}

TEST(a_malformed_table_is_refused)
{
    const char *cases[] = {"a", "ab", "\n", "ab\n\n", "\xff\n", "a\xff\n"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_null(open_lines(text_of(cases[i])));
}

int main(void)
{
    count_icu_allocations();
    struct fault fault;
    char version[U_MAX_VERSION_STRING_LENGTH];
    fold_unicode_version(version);
    require(fold_open(&folder, version, &fault) == STATUS_OK);
    require(confusables_tabulate(&folder, &skeletons, &fault) == STATUS_OK);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(look_alikes_conflict),
        cmocka_unit_test(names_that_can_be_told_apart_do_not),
        cmocka_unit_test(case_tells_names_apart_only_where_it_is_not_folded),
        cmocka_unit_test(icus_confusables_share_a_digest_and_nearly_all_a_hash),
        cmocka_unit_test(the_hash_keeps_the_latin_alphabet_apart_but_for_three_pairs),
        cmocka_unit_test(few_english_words_share_a_hash),
        cmocka_unit_test(any_text_is_hashed_without_allocating),
        cmocka_unit_test(a_stored_table_alone_gives_the_hashes_that_existing_stores_hold),
        cmocka_unit_test(a_malformed_table_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
