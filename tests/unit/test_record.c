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

TEST(a_record_has_the_bytes_that_existing_stores_hold)
{
    struct record record = {NAME_CLAIMED, 0x0102030405060708, TEXT("u1"), TEXT("Zoe")};
    char bytes[RECORD_MOST];
    record_encode(&record, bytes);
    assert_text_equal(((struct text){bytes, record_size(&record)}),
                      TEXT("\1\10\7\6\5\4\3\2\1\2u1Zoe"));
}

TEST(a_free_name_has_no_record)
{
    struct record record = {.state = NAME_FREE};
    assert_int_equal(record_size(&record), 0);
    record.state = NAME_CLAIMED;
    assert_true(record_decode(TEXT(""), &record));
    assert_int_equal(record.state, NAME_FREE);
}

TEST(records_up_to_the_largest_come_back_as_they_were)
{
    uint64_t random = 1;
    char noise[LIMIT_SPELLING + 1];
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (char)random_next(&random);
    for (size_t length = 0; length <= LIMIT_SPELLING; length++) {
        struct record record = {NAME_CLAIMED,
                                random_next(&random),
                                {noise, LIMIT_OWNER - length % LIMIT_OWNER},
                                {noise + 1, length}};
        char bytes[RECORD_MOST];
        record_encode(&record, bytes);
        struct record back;
        require(record_decode((struct text){bytes, record_size(&record)}, &back));
        assert_int_equal(back.id, record.id);
        assert_text_equal(back.owner, record.owner);
        assert_text_equal(back.spelling, record.spelling);
    }
}

TEST(a_value_that_is_cut_short_oversized_or_of_an_unknown_state_is_no_record) // P4
{
    char bytes[RECORD_MOST + 1] = {NAME_CLAIMED, [RECORD_HEAD_SIZE - 1] = (char)LIMIT_OWNER};
    struct record record;
    for (size_t length = 1; length <= sizeof bytes; length++) {
        char *copy = tight_copy((struct text){bytes, length});
        assert_int_equal(record_decode((struct text){copy, length}, &record),
                         length >= RECORD_HEAD_SIZE + LIMIT_OWNER && length <= RECORD_MOST);
        free(copy);
    }
    bytes[RECORD_HEAD_SIZE - 1] = (char)(LIMIT_OWNER + 1);
    assert_false(record_decode((struct text){bytes, RECORD_MOST}, &record));
    assert_false(record_decode(TEXT("\0\0\0\0\0\0\0\0\0\1u"), &record));
    assert_false(record_decode(TEXT("\x7f\0\0\0\0\0\0\0\0\1u"), &record));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_has_the_bytes_that_existing_stores_hold),
        cmocka_unit_test(namespace_tenant_name_and_seed_each_change_the_hash),
        cmocka_unit_test(a_record_has_the_bytes_that_existing_stores_hold),
        cmocka_unit_test(a_free_name_has_no_record),
        cmocka_unit_test(records_up_to_the_largest_come_back_as_they_were),
        cmocka_unit_test(a_value_that_is_cut_short_oversized_or_of_an_unknown_state_is_no_record),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
