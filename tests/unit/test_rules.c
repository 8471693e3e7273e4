// The rules, on a ledger of one name.
#include "core/claims/rules.h"
#include "tests/unit/keys.h"

static struct ledger ledger;
static struct plot plot;
static struct {
    bool cold;
    size_t length;
    unsigned writes;
    char bytes[RECORD_MOST];
} stored;
static struct request *request;

static bool read_stored(struct ledger *from, struct text key, struct text *value)
{
    assert_ptr_equal(from, &ledger);
    assert_text_equal(key, request_key(request));
    *value = (struct text){stored.bytes, stored.length};
    return !stored.cold;
}

static void write_stored(struct ledger *to, struct text key, struct text value)
{
    assert_ptr_equal(to, &ledger);
    assert_text_equal(key, request_key(request));
    stored.writes++;
    stored.length = value.length;
    text_copy(stored.bytes, value);
}

static void start(void)
{
    memset(&stored, 0, sizeof stored);
    plot = (struct plot){.interval = INTERVAL_ALL};
    ledger = (struct ledger){read_stored, write_stored, .now_ms = ID_DEFAULT_EPOCH_MS + 1000,
                             .territory = {1, &plot}};
    id_worker_start(&ledger.ids, &ID_DEFAULT_LAYOUT, 1, 0, 1);
}

static void prepare(enum op op, const char *owner)
{
    char key[KEY_MOST];
    free(request);
    request = new_request(op, numbered_key(key, 1, 1), owner);
}

static enum status decide(void)
{
    assert_true(rules_decide(&ledger, request));
    return request->status;
}

static enum status ask(enum op op, const char *owner)
{
    prepare(op, owner);
    return decide();
}

static uint64_t claim_as(const char *owner, struct text spelling)
{
    prepare(OP_CLAIM, owner);
    request_set_holder(request, text_of(owner), spelling);
    assert_int_equal(decide(), STATUS_OK);
    return request->id;
}

static void assert_refused(enum op op, const char *owner, enum reason reason)
{
    assert_int_equal(ask(op, owner), STATUS_NO);
    assert_int_equal(request->reason, reason);
}

TEST(a_free_name_is_available_and_has_no_holder)
{
    start();
    assert_int_equal(ask(OP_AVAILABLE, ""), STATUS_OK);
    assert_refused(OP_OWNER, "", REASON_NOT_CLAIMED);
    assert_refused(OP_LOOKUP, "", REASON_NOT_CLAIMED);
    assert_refused(OP_RELEASE, "ann", REASON_NOT_HOLDER);
    assert_int_equal(stored.writes, 0);
}

TEST(only_the_first_owner_gets_a_name_and_only_it_can_release_it) // P1
{
    start();
    claim_as("ann", TEXT(""));
    const char *others[] = {"bob", "an", "anne", "Ann"};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_refused(OP_CLAIM, others[i], REASON_CLAIMED);
        assert_refused(OP_RELEASE, others[i], REASON_NOT_HOLDER);
    }
    assert_refused(OP_AVAILABLE, "", REASON_CLAIMED);
    assert_int_equal(stored.writes, 1);
}

TEST(a_retry_gets_the_same_id_and_is_counted_once) // P3
{
    start();
    uint64_t id = claim_as("ann", TEXT(""));
    assert_int_equal(claim_as("ann", TEXT("")), id);
    assert_int_equal(plot.tally.names, 1);
    assert_int_equal(stored.writes, 1);
}

TEST(reads_show_the_holder_and_its_spelling)
{
    start();
    uint64_t id = claim_as("ann", TEXT("Zoe"));
    assert_int_equal(ask(OP_OWNER, ""), STATUS_OK);
    assert_text_equal(request_owner(request), TEXT("ann"));
    assert_int_equal(ask(OP_LOOKUP, ""), STATUS_OK);
    assert_text_equal(request_owner(request), TEXT("ann"));
    assert_text_equal(request_spelling(request), TEXT("Zoe"));
    assert_int_equal(request->id, id);
    assert_int_equal(request->state, NAME_CLAIMED);
}

TEST(a_later_claim_has_a_greater_id_and_a_late_release_by_id_spares_it) // P5
{
    start();
    uint64_t first = claim_as("ann", TEXT(""));
    assert_int_equal(ask(OP_RELEASE, "ann"), STATUS_OK);
    assert_int_equal(plot.tally.names + plot.tally.records + stored.length, 0);
    uint64_t second = claim_as("ann", TEXT(""));
    assert_true(second > first);
    for (int late = 1; late >= 0; late--) {
        prepare(OP_RELEASE, "ann");
        request->given = FIELD_BIT(FIELD_ID);
        request->id = late ? first : second;
        assert_int_equal(decide(), late ? STATUS_NO : STATUS_OK);
    }
}

TEST(nothing_is_decided_until_the_record_is_in_memory) // P4
{
    start();
    stored.cold = true;
    prepare(OP_CLAIM, "ann");
    assert_false(rules_decide(&ledger, request));
    assert_int_equal(stored.writes + ledger.ids.floor + request->id, 0);
    stored.cold = false;
    assert_int_equal(decide(), STATUS_OK);
}

TEST(a_damaged_record_is_an_error_and_never_a_free_name) // P4
{
    start();
    stored.length = 3;
    for (enum op op = OP_CLAIM; op <= OP_AVAILABLE; op++)
        assert_int_equal(ask(op, "ann"), STATUS_UNAVAILABLE);
    assert_int_equal(stored.writes, 0);
}

TEST(once_the_epoch_has_run_out_only_new_ids_are_refused)
{
    start();
    uint64_t id = claim_as("ann", TEXT(""));
    ledger.now_ms = id_layout_end_ms(&ledger.ids.layout);
    assert_int_equal(claim_as("ann", TEXT("")), id);
    assert_int_equal(ask(OP_RELEASE, "ann"), STATUS_OK);
    assert_int_equal(ask(OP_CLAIM, "ann"), STATUS_ERR);
    assert_contains(request->message, "epoch has run out");
    assert_int_equal(stored.length, 0);
}

TEST(nextid_follows_an_id_that_is_a_little_ahead_and_refuses_one_that_is_far) // P5
{
    start();
    for (uint64_t ahead_ms = 5000; ahead_ms <= 20000; ahead_ms *= 4) {
        prepare(OP_NEXTID, "");
        request->given = FIELD_BIT(FIELD_AFTER);
        uint64_t after = request->id = ahead_ms << 22;
        rules_issue_ids(&ledger, request);
        assert_int_equal(request->status, ahead_ms == 5000 ? STATUS_OK : STATUS_ERR);
        assert_true(request->status != STATUS_OK || request->id > after);
    }
    assert_contains(request->message, "ten seconds");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_free_name_is_available_and_has_no_holder),
        cmocka_unit_test(only_the_first_owner_gets_a_name_and_only_it_can_release_it),
        cmocka_unit_test(a_retry_gets_the_same_id_and_is_counted_once),
        cmocka_unit_test(reads_show_the_holder_and_its_spelling),
        cmocka_unit_test(a_later_claim_has_a_greater_id_and_a_late_release_by_id_spares_it),
        cmocka_unit_test(nothing_is_decided_until_the_record_is_in_memory),
        cmocka_unit_test(a_damaged_record_is_an_error_and_never_a_free_name),
        cmocka_unit_test(once_the_epoch_has_run_out_only_new_ids_are_refused),
        cmocka_unit_test(nextid_follows_an_id_that_is_a_little_ahead_and_refuses_one_that_is_far),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
