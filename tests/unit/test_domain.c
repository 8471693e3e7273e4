// The rules `domain` and `email`, by example and against ICU's own UTS 46.
#include "core/names/domain.h"
#include "core/utf8.h"
#include "tests/unit/icu_heap.h"
#include "tests/unit/unit.h"

static struct folder folder;
static UIDNA *idna;

struct folded {
    const char *refusal;
    char name[LIMIT_NAME + 1];
};

static struct folded fold(enum fold_rule rule, const char *spelling)
{
    struct folded folded = {0};
    char *copy = tight_copy(text_of(spelling));
    size_t length = 0;
    size_t before = icu_allocations;
    folded.refusal =
        fold_name(&folder, rule, (struct text){copy, strlen(spelling)}, folded.name, &length);
    assert_int_equal(icu_allocations, before); // P8
    assert_true(!folded.refusal || strlen(folded.refusal) <= 120);
    folded.name[folded.refusal ? 0 : length] = '\0';
    free(copy);
    return folded;
}

static void assert_folds(enum fold_rule rule, const char *spelling, const char *name)
{
    struct folded once = fold(rule, spelling);
    assert_string_equal(once.name, name);
    struct folded twice = fold(rule, name);
    assert_string_equal(twice.name, name);
}

TEST(spellings_of_one_domain_fold_alike)
{
    const char *pairs[][2] = {
        {"Example.COM", "example.com"},
        {"Straße.de", "straße.de"},
        {"STRASSE.de", "strasse.de"},
        {"xn--strae-oqa.de", "straße.de"},
        {"XN--STRAE-OQA.DE", "straße.de"},
        {"ｘｎ－－strae-oqa。de", "straße.de"},
        {"Bu\u0308cher.example", "bücher.example"},
        {"βόλος.gr", "βόλος.gr"},
        {" ex\u00adample.com\u00a0", "example.com"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_folds(FOLD_DOMAIN, pairs[i][0], pairs[i][1]);
}

TEST(what_is_no_domain_is_refused_with_its_cause)
{
    const char *cases[][2] = {
        {"", "empty"},
        {"example.com.", "dot"},
        {"a..b", "dot"},
        {"-a.com", "hyphen"},
        {"ab--c.com", "hyphen"},
        {"a_b.com", "cannot hold"},
        {"a b.com", "cannot hold"},
        {"a\u200db.com", "cannot hold"},
        {"a\u05d0.com", "directions"},
        {"xn--.com", "xn--"},
        {"xn--abc-.com", "xn--"},
        {"xn--99999999999.com", "xn--"},
        {"xn--bcher-2pa.com", "xn--"}, // hides a capital
        {"STRA\u1e9eE.de", "editions"},
        {"a=\u0338b.com", "editions"},
        {"a\tb.com", "control"},
        {"a\u2065b.com", "unassigned"},
        {"caf\xe9.fr", "UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(fold(FOLD_DOMAIN, cases[i][0]).refusal, cases[i][1]);
}

TEST(an_encoded_label_cannot_hide_a_code_point_newer_than_the_store)
{
    static struct folder older;
    struct fault fault;
    assert_int_equal(fold_open(&older, "5.0", &fault), STATUS_OK);
    assert_folds(FOLD_DOMAIN, "xn--ls8h.la", "\U0001f4a9.la"); // from 6.0
    char name[LIMIT_NAME];
    size_t length;
    assert_contains(fold_name(&older, FOLD_DOMAIN, TEXT("xn--ls8h.la"), name, &length),
                    "unassigned");
}

// Returns whether the spelling was accepted.
static bool compare_with_icu(const char *spelling)
{
    char ascii[16 * LIMIT_SPELLING] = {0};
    char unicode[16 * LIMIT_SPELLING] = {0};
    UErrorCode error = U_ZERO_ERROR;
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    int32_t length =
        uidna_nameToASCII_UTF8(idna, spelling, -1, ascii, sizeof ascii - 1, &info, &error);
    bool valid = info.errors == 0 && ascii[length - 1] != '.';
    uidna_nameToUnicodeUTF8(idna, spelling, -1, unicode, sizeof unicode - 1, &info, &error);
    require(U_SUCCESS(error));

    struct folded folded = fold(FOLD_DOMAIN, spelling);
    if (!valid || strlen(unicode) > LIMIT_NAME) {
        if (!folded.refusal)
            fail_msg("ICU refuses \"%s\"", spelling);
        return false;
    }
    if (folded.refusal && strstr(folded.refusal, "editions"))
        return false;
    assert_folds(FOLD_DOMAIN, spelling, unicode);
    assert_folds(FOLD_DOMAIN, ascii, unicode);
    return true;
}

TEST(every_ascii_byte_in_every_place_folds_as_in_icu)
{
    for (size_t at = 1; at < 12; at++) {
        for (char byte = 1; byte > 0; byte = (char)((byte + 1) & 0x7f)) {
            char spelling[] = "Ab-cZ.a9-z.Eu";
            spelling[at] = byte;
            compare_with_icu(spelling);
        }
    }
}

TEST(the_first_planes_fold_as_in_icu)
{
    size_t accepted = 0;
    for (UChar32 c = 0x80; c < 0x20000; c += c < 0x3400 ? 1 : 7) {
        char spelling[8] = "a";
        stpcpy(utf8_store(spelling + 1, c), "b");
        if (!fold_refusal_of(&folder, c))
            accepted += compare_with_icu(spelling);
    }
    assert_true(accepted > 10000);
}

TEST(random_domains_fold_as_in_icu_up_to_the_limits)
{
    static const char *const plain[] = {"a", "Z", "7", "q", "k", "x"};
    static const char *const odd[] = {"-", ".",      "。",         "xn--",   "ß", "ς",
                                      "Я", "\u0301", "\u200d",     "\u094d", "क", "א",
                                      "١", "語",     "\U00020000", "\u00ad", "ﬁ"};
    uint64_t random = 1;
    size_t accepted = 0;
    for (int round = 0; round < 30000; round++) {
        char spelling[2 * LIMIT_SPELLING] = "";
        char *end = spelling;
        uint64_t rarity = 2 + random_below(&random, 100);
        bool large = one_in(&random, 2);
        for (uint64_t labels = 1 + random_below(&random, 4); labels-- > 0;) {
            end = stpcpy(end, !large && one_in(&random, 3) ? "xn--" : "");
            for (uint64_t n = (large ? 55 : 1) + random_below(&random, 10); n > 0; n--)
                end = stpcpy(end,
                             one_in(&random, rarity) ? PICK(&random, odd) : PICK(&random, plain));
            end = stpcpy(end, labels > 0 ? "." : "");
        }
        accepted += compare_with_icu(spelling);
    }
    assert_true(accepted > 5000);
}

TEST(the_spellings_that_grow_most_are_refused)
{
    const char *parts[] = {"\ufdfa", "\u3316.", "\u0301\u0316", "a"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        char spelling[LIMIT_SPELLING + 8];
        char *end = spelling;
        while (end + strlen(parts[i]) <= spelling + LIMIT_SPELLING)
            end = stpcpy(end, parts[i]);
        assert_contains(fold(FOLD_DOMAIN, spelling).refusal, "shorter");
        stpcpy(end, "@a.com");
        assert_contains(fold(FOLD_EMAIL, spelling).refusal, "1024");
    }
}

TEST(an_address_ignores_case_and_keeps_dots_and_tags)
{
    const char *pairs[][2] = {
        {"Ann.Lee+News@Example.COM", "ann.lee+news@example.com"},
        {"A@b", "a@b"},
        {" ann@example.com ", "ann@example.com"},
        {"ann＠example.com", "ann@example.com"},
        {"ann\ufe6bexample.com", "ann@example.com"},
        {"Straße@Straße.de", "strasse@straße.de"},
        {"Оля@xn--strae-oqa.de", "оля@straße.de"},
    };
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        assert_folds(FOLD_EMAIL, pairs[i][0], pairs[i][1]);
}

TEST(what_is_no_address_is_refused_with_its_cause)
{
    const char *cases[][2] = {
        {"", "one @"},
        {"ann", "one @"},
        {"@b.com", "one @"},
        {"\u200b@b", "one @"},
        {"a@b@c.com", "one @"},
        {"a＠b@c.com", "one @"},
        {"ann@", "empty"},
        {"ann@b..com", "dot"},
        {"a\n@b.com", "control"},
        {"a@b.com\n", "control"},
        {"\xff", "UTF-8"},
        {"a@\x80", "UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(fold(FOLD_EMAIL, cases[i][0]).refusal, cases[i][1]);
}

TEST(an_address_is_limited_as_a_whole)
{
    char spelling[LIMIT_NAME + 2];
    (void)snprintf(spelling, sizeof spelling, "%0249d@b.com", 0);
    assert_folds(FOLD_EMAIL, spelling, spelling);
    (void)snprintf(spelling, sizeof spelling, "%0250d@b.com", 0);
    assert_contains(fold(FOLD_EMAIL, spelling).refusal, "255");
}

TEST(the_digest_is_the_one_that_existing_stores_hold)
{
    static struct folder existing;
    struct fault fault;
    assert_int_equal(fold_open(&existing, "15.0", &fault), STATUS_OK);
    assert_int_equal(domain_digest(&existing), 0x5ec716f06aeaa7f8U);
}

int main(void)
{
    count_icu_allocations();
    struct fault fault;
    char version[U_MAX_VERSION_STRING_LENGTH];
    fold_unicode_version(version);
    require(fold_open(&folder, version, &fault) == STATUS_OK);
    UErrorCode error = U_ZERO_ERROR;
    idna = uidna_openUTS46(UIDNA_USE_STD3_RULES | UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ |
                               UIDNA_NONTRANSITIONAL_TO_ASCII | UIDNA_NONTRANSITIONAL_TO_UNICODE,
                           &error);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_domain_fold_alike),
        cmocka_unit_test(what_is_no_domain_is_refused_with_its_cause),
        cmocka_unit_test(an_encoded_label_cannot_hide_a_code_point_newer_than_the_store),
        cmocka_unit_test(every_ascii_byte_in_every_place_folds_as_in_icu),
        cmocka_unit_test(the_first_planes_fold_as_in_icu),
        cmocka_unit_test(random_domains_fold_as_in_icu_up_to_the_limits),
        cmocka_unit_test(the_spellings_that_grow_most_are_refused),
        cmocka_unit_test(an_address_ignores_case_and_keeps_dots_and_tags),
        cmocka_unit_test(what_is_no_address_is_refused_with_its_cause),
        cmocka_unit_test(an_address_is_limited_as_a_whole),
        cmocka_unit_test(the_digest_is_the_one_that_existing_stores_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
