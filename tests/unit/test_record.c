// The stored forms of a name: its key and its record.
#include "tests/unit/keys.h"

static struct text make_key(char *key, uint16_t namespace, struct text tenant, struct text name,
                            uint64_t seed)
{
    size_t length = text_copy(key_begin(key, namespace, tenant), name) - key;
    uint64_t hash = key_finish(key, length, seed);
    assert_int_equal(key_hash((struct text){key, length}), hash);
    return (struct text){key, length};
}

TEST(a_key_has_the_bytes_that_existing_stores_hold)
{
    char bytes[KEY_MOST];
    struct text key = make_key(bytes, 0x0102, TEXT("inc"), TEXT("zoe"), 7);
    assert_text_equal(key, TEXT("N\xb5\x1f\xa4\x8b\xae\x40\xd7\xd6\0\1\2\3inczoe"));
    assert_text_equal(key_name(key), TEXT("zoe"));
}

TEST(namespace_tenant_name_and_seed_each_change_the_hash)
{
    char bytes[KEY_MOST];
    uint64_t hash = key_hash(make_key(bytes, 0, TEXT("a"), TEXT("bc"), 7));
    assert_int_not_equal(hash, key_hash(make_key(bytes, 1, TEXT("a"), TEXT("bc"), 7)));
    assert_int_not_equal(hash, key_hash(make_key(bytes, 0, TEXT("ab"), TEXT("c"), 7)));
    assert_int_not_equal(hash, key_hash(make_key(bytes, 0, TEXT("a"), TEXT("bd"), 7)));
    assert_int_not_equal(hash, key_hash(make_key(bytes, 0, TEXT("a"), TEXT("bc"), 8)));
}

TEST(another_facets_key_sorts_under_the_names_hash)
{
    char holder[KEY_MOST];
    char bytes[KEY_MOST];
    struct text key = make_key(holder, 0x0102, TEXT("inc"), TEXT("zoe"), 7);
    assert_text_equal(key_qualify(bytes, key, FACET_RETRY, TEXT("k")),
                      TEXT("N\xb5\x1f\xa4\x8b\xae\x40\xd7\xd6\2\1\2\3inc"
                           "\xee\x0c\x5f\xc7\x9b\xd4\xcf\x47\xf9\x89\x08\xa1\x1a\x5d\x21\x6f"));
}

TEST(records_have_the_bytes_that_existing_stores_hold)
{
    struct record record = RECORD_FREE;
    record.state = NAME_CLAIMED;
    record.id = 0x0102030405060708;
    record.owner = TEXT("u1");
    record.spelling = TEXT("Zoe");
    char bytes[RECORD_MOST];
    assert_text_equal(record_encode(&record, bytes), TEXT("\1\10\7\6\5\4\3\2\1\2u1Zoe"));
    record =
        (struct record){NAME_RESERVED, true, true, 1, 2, 3, 4, TEXT("u1"), TEXT("ip"), TEXT("Zoe")};
#define WORD "\0\0\0\0\0\0\0"
    assert_text_equal(record_encode(&record, bytes),
                      TEXT("\342\2" WORD "\1" WORD "\2u1\3" WORD "\4" WORD "\2ipZoe"));
}

TEST(a_free_name_has_no_record)
{
    struct record record = RECORD_FREE;
    char bytes[RECORD_MOST];
    assert_int_equal(record_encode(&record, bytes).length, 0);
    record.state = NAME_CLAIMED;
    assert_true(record_decode(TEXT(""), &record));
    assert_int_equal(record.state, NAME_FREE);
}

static const char *noise(void)
{
    static char bytes[LIMIT_SPELLING + 2];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)scatter(i);
    return bytes;
}

// The largest of its state has the longest spelling.
static struct record some_record(enum name_state state, size_t spelling_length, uint64_t random)
{
    const char *bytes = noise();
    bool reserved = state == NAME_RESERVED;
    size_t shorter = spelling_length % LIMIT_OWNER;
    struct record record = {
        .state = state,
        .guarded = one_in(&random, 2),
        .keyed = one_in(&random, 2),
        .id = random_next(&random),
        .deadline_ms = state == NAME_CLAIMED ? 0 : random_next(&random),
        .since_ms = reserved ? random_next(&random) : 0,
        .cool_until_ms = reserved ? random_next(&random) : 0,
        .owner = {bytes, LIMIT_OWNER - shorter},
        .client = {bytes + 2, reserved ? LIMIT_CLIENT - shorter : 0},
        .spelling = {bytes + 1, spelling_length},
    };
    return record;
}

static void assert_comes_back(struct record record)
{
    char bytes[RECORD_MOST];
    struct text value = record_encode(&record, bytes);
    struct record back;
    require(record_decode(value, &back));
    assert_true(back.state == record.state && back.id == record.id);
    assert_true(back.guarded == record.guarded && back.keyed == record.keyed);
    assert_true(back.since_ms == record.since_ms && back.cool_until_ms == record.cool_until_ms);
    assert_int_equal(back.deadline_ms, record.deadline_ms);
    assert_int_equal(value_deadline(value), record.deadline_ms);
    assert_text_equal(back.owner, record.owner);
    assert_text_equal(back.client, record.client);
    assert_text_equal(back.spelling, record.spelling);
}

TEST(records_up_to_the_largest_come_back_as_they_were)
{
    for (enum name_state each = NAME_CLAIMED; each <= NAME_COOLING; each++)
        for (size_t length = 0; length <= LIMIT_SPELLING; length++)
            assert_comes_back(some_record(each, length, length));
}

static bool decodes(const char *bytes, size_t length)
{
    char *copy = tight_copy((struct text){bytes, length});
    struct record record;
    bool decoded = record_decode((struct text){copy, length}, &record);
    free(copy);
    return decoded;
}

TEST(a_value_that_is_cut_short_or_oversized_is_no_record) // P4
{
    for (enum name_state each = NAME_CLAIMED; each <= NAME_COOLING; each++) {
        char bytes[RECORD_MOST + 1] = {0};
        struct record record = some_record(each, LIMIT_SPELLING, 1);
        size_t most = record_encode(&record, bytes).length;
        for (size_t length = 1; length <= most + 1; length++)
            assert_int_equal(decodes(bytes, length),
                             length >= most - LIMIT_SPELLING && length <= most);
        record = some_record(each, 0, 1);
        (each == NAME_RESERVED ? &record.client : &record.owner)->length++;
        assert_false(decodes(bytes, record_encode(&record, bytes).length));
    }
}

TEST(a_value_of_an_unknown_form_is_no_record) // P4
{
    for (unsigned form = 0; form <= UINT8_MAX; form++) {
        char bytes[64] = {(char)form};
        unsigned plain = form & ~(FORM_GUARDED | FORM_KEYED);
        assert_int_equal(decodes(bytes, sizeof bytes), plain == NAME_CLAIMED ||
                                                           plain == (FORM_TIMED | NAME_RESERVED) ||
                                                           plain == (FORM_TIMED | NAME_COOLING));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_has_the_bytes_that_existing_stores_hold),
        cmocka_unit_test(namespace_tenant_name_and_seed_each_change_the_hash),
        cmocka_unit_test(another_facets_key_sorts_under_the_names_hash),
        cmocka_unit_test(records_have_the_bytes_that_existing_stores_hold),
        cmocka_unit_test(a_free_name_has_no_record),
        cmocka_unit_test(records_up_to_the_largest_come_back_as_they_were),
        cmocka_unit_test(a_value_that_is_cut_short_or_oversized_is_no_record),
        cmocka_unit_test(a_value_of_an_unknown_form_is_no_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
