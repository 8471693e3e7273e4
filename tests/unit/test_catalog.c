// Namespaces: their settings, their presets and the names that they allow.
#include "core/names/catalog.h"
#include "tests/unit/unit.h"

static struct folder folder;
static struct catalog *catalog;
static struct fault fault;

static int begin(__attribute__((unused)) void **state)
{
    catalog = catalog_new();
    return 0;
}

static int end(__attribute__((unused)) void **state)
{
    catalog_free(catalog);
    return 0;
}

// The settings are written with ' for ".
static enum status change(enum catalog_change kind, const char *name, const char *settings)
{
    struct text json = text_of(settings);
    char *copy = tight_copy(json);
    for (size_t i = 0; i < json.length; i++)
        if (copy[i] == '\'')
            copy[i] = '"';
    json.bytes = copy;
    struct catalog *next;
    enum status status = catalog_with(catalog, &folder, kind, text_of(name), json, &next, &fault);
    free(copy);
    if (status == STATUS_OK) {
        catalog_free(catalog);
        catalog = next;
    }
    return status;
}

static void create(const char *name, const char *settings)
{
    if (change(CATALOG_CREATE, name, settings) != STATUS_OK)
        fail_msg("%s", fault.text);
}

static void set(const char *name, const char *settings)
{
    if (change(CATALOG_SET, name, settings) != STATUS_OK)
        fail_msg("%s", fault.text);
}

static const struct space *find(const char *name)
{
    const struct space *space = catalog_find(catalog, text_of(name));
    require(space);
    return space;
}

static void assert_described(const char *name, const char *part)
{
    char *json = catalog_describe(catalog, name ? find(name) : NULL);
    for (char *quote = json; (quote = strchr(quote, '"'));)
        *quote = '\'';
    assert_contains(json, part);
    free(json);
}

// `rule` is a part of the refusal, or NULL if the spelling is allowed.
static void assert_verdict(const char *namespace, const char *spelling, const char *rule)
{
    const struct policy *policy = &find(namespace)->policy;
    char name[LIMIT_NAME];
    size_t length;
    const char *refusal = fold_name(&folder, policy->fold, text_of(spelling), name, &length);
    if (!refusal)
        refusal =
            policy_check_name(policy, catalog_skeletons(catalog), (struct text){name, length});
    if (refusal && (!rule || strlen(refusal) > 120))
        fail_msg("%s: %s", spelling, refusal);
    if (rule)
        assert_contains(refusal, rule);
}

TEST(a_new_catalog_has_default_alone)
{
    assert_int_equal(find("default")->number, 0);
    assert_null(catalog_find(catalog, TEXT("Default")));
    assert_null(catalog_find(catalog, TEXT("")));
    assert_null(catalog_at(catalog, 1));
    assert_null(catalog_skeletons(catalog));
    assert_described("default",
                     "{'name':'default','preset':null,'fold':'casefold','look_alike':false,"
                     "'min_length':1,'max_length':255,'longest_hold_ms':604800000,'cool_down_ms':0,"
                     "'key_life_ms':86400000,'reserve_rate':'60/min','characters':'any',"
                     "'reserved_words':[]}");
    assert_described(NULL, "'reserve_rate':'60/min','reserved_word_count':0}]}");
}

TEST(a_change_keeps_the_number_and_the_other_settings)
{
    create("a", "{'min-length':3,'max-length':'9','cool-down':'2h','reserve-rate':'5/s'}");
    create("b", "");
    set("a", "{'longest-hold':'15m','key-life':0}");
    set("default", "{'reserve-rate':'off'}");
    assert_ptr_equal(catalog_at(catalog, 1), find("a"));
    assert_described("a", "'min_length':3,'max_length':9,'longest_hold_ms':900000,"
                          "'cool_down_ms':7200000,'key_life_ms':0,'reserve_rate':'5/s'");
    assert_int_equal(find("default")->policy.reserve_count, 0);
}

TEST(a_catalog_is_untouched_by_its_successor_and_shares_its_rules)
{
    create("a", "{'reserved-words':['x']}");
    struct catalog *next;
    assert_int_equal(
        catalog_with(catalog, &folder, CATALOG_CREATE, TEXT("b"), TEXT(""), &next, &fault),
        STATUS_OK);
    assert_null(catalog_find(catalog, TEXT("b")));
    assert_ptr_equal(catalog_at(next, 1)->policy.name_rules, find("a")->policy.name_rules);
    catalog_free(next);
    assert_verdict("a", "x", "reserved-words");
}

TEST(creating_again_succeeds_only_with_the_same_policy)
{
    create("a", "{'reserved-words':['x','Y'],'cool-down':'1h'}");
    create("a", "{'cool-down':'60m','reserved-words':'y,x,X'}");
    assert_null(catalog_at(catalog, 2));
    assert_int_equal(change(CATALOG_CREATE, "a", "{'cool-down':'1h'}"), STATUS_ERR);
    assert_contains(fault.text, "exists");
}

TEST(only_a_namespace_that_exists_can_be_set_and_not_in_what_places_names)
{
    assert_int_equal(change(CATALOG_SET, "a", "{}"), STATUS_NONAMESPACE);
    const char *cases[] = {"{'fold':'exact'}", "{'look-alike':'on'}", "{'preset':'slug'}"};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(change(CATALOG_SET, "default", cases[i]), STATUS_ERR);
        assert_contains(fault.text, "fixed");
    }
}

TEST(a_namespace_has_a_plain_name)
{
    create("Az09_-.", "");
    char longest[LIMIT_NAMESPACE + 2];
    (void)snprintf(longest, sizeof longest, "%065d", 0);
    create(longest + 1, "");
    const char *cases[] = {"", "a/b", "a b", "é", longest};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_int_equal(change(CATALOG_CREATE, cases[i], ""), STATUS_ERR);
}

TEST(a_bad_setting_is_named_with_its_cure_in_printable_text)
{
    const char *cases[][3] = {
        {"[]", "JSON object", "such as"},
        {"{'fold':\n\x01", "JSON object", "such as"},
        {"{'fold':'exact','fold':'exact'}", "each key once", "such as"},
        {"{'cool\\ndown':'1d'}", "\"cool?down\"", "cool-down"},
        {"{'preset':'é\\r'}", "preset", "short-link"},
        {"{'preset':null}", "preset", "short-link"},
        {"{'fold':'upper'}", "fold", "casefold"},
        {"{'look-alike':2}", "look-alike", "on or off"},
        {"{'min-length':0}", "min-length", "1 to 255"},
        {"{'max-length':256}", "max-length", "1 to 255"},
        {"{'max-length':-1.2345678901234567e-300}", "max-length", "1 to 255"},
        {"{'min-length':5,'max-length':4}", "min-length 5", "change one"},
        {"{'characters':'a-z'}", "characters", "[a-z0-9_]"},
        {"{'characters':'[]'}", "characters", "[a-z0-9_]"},
        {"{'characters':'[a{bc}]'}", "characters", "single"},
        {"{'characters':['a']}", "characters", "[a-z0-9_]"},
        {"{'reserved-words':[1]}", "reserved-words", "array of strings"},
        {"{'reserve-words':{}}", "reserve-words", "array of strings"},
        {"{'reserved-words':['a\\tb']}", "\"a?b\"", "remove it"},
        {"{'cool-down':30}", "cool-down", "30d"},
        {"{'longest-hold':'3651d'}", "longest-hold", "3650d"},
        {"{'key-life':'soon'}", "key-life", "30d"},
        {"{'reserve-rate':'0/s'}", "reserve-rate", "60/min"},
        {"{'reserve-rate':'5/week'}", "reserve-rate", "60/min"},
        {"{'reserve-rate':60}", "reserve-rate", "60/min"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(change(CATALOG_CREATE, "a", cases[i][0]), STATUS_ERR);
        assert_contains(fault.text, cases[i][1]);
        assert_contains(fault.text, cases[i][2]);
        for (const char *at = fault.text; *at; at++)
            assert_in_range(*at, ' ', '~');
    }
}

TEST(length_and_characters_are_those_of_the_folded_name)
{
    create("a", "{'min-length':2,'max-length':3,'characters':'[a-zя語\\\\U00020000]'}");
    assert_verdict("a", "ß", NULL);
    assert_verdict("a", "Я語\U00020000", NULL);
    assert_verdict("a", "я", "min-length");
    assert_verdict("a", "ßß", "max-length");
    assert_verdict("a", "a1", "characters");
    assert_verdict("a", "aю", "characters");
    assert_verdict("a", "a\U00020001", "characters");
    set("a", "{'characters':'any'}");
    assert_verdict("a", "a1", NULL);
}

TEST(reserved_words_are_folded_and_can_be_added_removed_and_replaced)
{
    create("a", "{'reserved-words':['Admin','Straße']}");
    assert_verdict("a", "STRASSE", "reserved-words");
    assert_verdict("a", "\u0430dmin", NULL);
    set("a", "{'reserve-words':['root'],'unreserve-words':['ADMIN','absent']}");
    assert_described("a", "'reserved_words':['root','strasse']");
    set("a", "{'reserved-words':[]}");
    assert_verdict("a", "root", NULL);
}

TEST(the_guard_reserves_what_looks_like_a_reserved_word)
{
    create("a", "{'look-alike':true,'reserved-words':['admin']}");
    const char *cases[] = {"\u0430dmin", "adrnin", "ADMlN", "adm1n", "AD\u041cIN"};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_verdict("a", cases[i], "looks like");
    assert_verdict("a", "admins", NULL);
    create("b", "{'fold':'exact','look-alike':'on','reserved-words':['admin']}");
    assert_verdict("b", "\u0430dmin", "looks like");
    assert_verdict("b", "Admin", NULL);
}

TEST(presets_allow_what_they_are_for)
{
    const char *cases[][3] = {
        {"username", "Ann_Lee-9.x", NULL},
        {"username", "p\u0430ypal", NULL},
        {"username", "हिन्दी", NULL},
        {"username", "李明", NULL},
        {"username", "a", "min-length"},
        {"username", "ann lee", "characters"},
        {"username", "ann#0042", "characters"},
        {"username", "R00T", "reserved-words"},
        {"email", "O'Neil+x@Straße.de", NULL},
        {"email", "\"ann\"@example.com", "characters"},
        {"email", "ann lee@example.com", "characters"},
        {"email", "a\\b@example.com", "characters"},
        {"email", "ann", "one @"},
        {"slug", "My-Post-2", NULL},
        {"slug", "a/b", "characters"},
        {"slug", "new", "reserved-words"},
        {"subdomain", "xn--bcher-kva", NULL},
        {"subdomain", "a.b", "characters"},
        {"subdomain", "WWW", "reserved-words"},
        {"subdomain", "-a", "hyphen"},
        {"short-link", "aZ_9-", NULL},
        {"short-link", "a.b", "characters"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char settings[64];
        (void)snprintf(settings, sizeof settings, "{'preset':'%s'}", cases[i][0]);
        create(cases[i][0], settings);
        assert_verdict(cases[i][0], cases[i][1], cases[i][2]);
    }
    assert_described("short-link", "'preset':'short-link','fold':'exact'");
}

TEST(settings_override_a_preset_in_any_order)
{
    create("a", "{'look-alike':'off','unreserve-words':'help','min-length':1,'preset':'username'}");
    assert_null(catalog_skeletons(catalog));
    assert_verdict("a", "help", NULL);
    assert_verdict("a", "x", NULL);
    assert_verdict("a", "admin", "reserved-words");
}

TEST(a_full_catalog_finds_and_lists_every_namespace)
{
    char name[LIMIT_NAMESPACE + 1];
    for (int i = 1; i < LIMIT_NAMESPACES; i++) {
        (void)snprintf(name, sizeof name, "%064d", i);
        create(name, "{'preset':'username','cool-down':'3650d','longest-hold':'3650d',"
                     "'key-life':'3650d','reserve-rate':'1000000000/min'}");
    }
    for (int i = 1; i < LIMIT_NAMESPACES; i++) {
        (void)snprintf(name, sizeof name, "%064d", i);
        assert_int_equal(find(name)->number, i);
    }
    assert_described(NULL, name);
    assert_int_equal(change(CATALOG_CREATE, "more", ""), STATUS_ERR);
    assert_contains(fault.text, "tenants");
    set(name, "{'cool-down':0}");
}

// Words that double in JSON. Valid until the next call.
static const char *many_words(int count, int backslashes)
{
    static char settings[LIMIT_DOCUMENT];
    char *at = stpcpy(settings, "{'reserved-words':[");
    for (int i = 0; i < count; i++) {
        at += sprintf(at, "%s'%04d", i > 0 ? "," : "", i);
        for (int k = 0; k < backslashes; k++)
            at = stpcpy(at, "\\\\");
        *at++ = '\'';
    }
    stpcpy(at, "]}");
    return settings;
}

TEST(reserved_words_are_bounded_in_a_namespace_and_in_all) // P8
{
    assert_int_equal(change(CATALOG_CREATE, "a", many_words(POLICY_WORDS_MOST + 1, 0)), STATUS_ERR);
    assert_contains(fault.text, "10000 words");
    assert_int_equal(change(CATALOG_CREATE, "a", many_words(POLICY_WORDS_MOST, 15)), STATUS_ERR);
    assert_contains(fault.text, "192 KiB");
    assert_int_equal(change(CATALOG_CREATE, "a", many_words(50000, 0)), STATUS_ERR);
    assert_contains(fault.text, "too large");

    const char *largest = many_words(POLICY_WORDS_MOST, 14);
    char name[] = "a";
    while (name[0] < 'z' && change(CATALOG_CREATE, name, largest) == STATUS_OK)
        name[0]++;
    assert_contains(fault.text, "6 MiB");
    assert_described("a", "'9999");
    set("a", "{'reserved-words':[]}");
    create(name, largest);
}

#define IN_CATALOG(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
    require(fold_open(&folder, "15.0", &fault) == STATUS_OK);
    const struct CMUnitTest tests[] = {
        IN_CATALOG(a_new_catalog_has_default_alone),
        IN_CATALOG(a_change_keeps_the_number_and_the_other_settings),
        IN_CATALOG(a_catalog_is_untouched_by_its_successor_and_shares_its_rules),
        IN_CATALOG(creating_again_succeeds_only_with_the_same_policy),
        IN_CATALOG(only_a_namespace_that_exists_can_be_set_and_not_in_what_places_names),
        IN_CATALOG(a_namespace_has_a_plain_name),
        IN_CATALOG(a_bad_setting_is_named_with_its_cure_in_printable_text),
        IN_CATALOG(length_and_characters_are_those_of_the_folded_name),
        IN_CATALOG(reserved_words_are_folded_and_can_be_added_removed_and_replaced),
        IN_CATALOG(the_guard_reserves_what_looks_like_a_reserved_word),
        IN_CATALOG(presets_allow_what_they_are_for),
        IN_CATALOG(settings_override_a_preset_in_any_order),
        IN_CATALOG(a_full_catalog_finds_and_lists_every_namespace),
        IN_CATALOG(reserved_words_are_bounded_in_a_namespace_and_in_all),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
