// Reservations, several names and namespaces through libdibs, with nothing before the daemon.
#include "tests/client/fixture.h"

#include <time.h>

enum {
    HOUR_MS = 3600 * 1000,
};

static void a_reservation_shows_its_deadline_and_keeps_its_id(void **state)
{
    struct fixture *f = *state;
    struct dibs_reply reply;
    assert_int_equal(dibs_reserve(f->direct, f->ns, "Al", "one", HOUR_MS, NULL, &reply), DIBS_OK);
    uint64_t id = reply.id;
    assert_int_equal(dibs_claim(f->direct, f->ns, "al", "two", &reply), DIBS_NO);
    assert_int_equal(reply.reason, DIBS_REASON_RESERVED);
    assert_int_equal(dibs_lookup(f->direct, f->ns, "al", &reply), DIBS_OK);
    assert_int_equal(reply.state, DIBS_STATE_RESERVED);
    uint64_t unix_ms = (uint64_t)time(NULL) * 1000;
    assert_in_range(reply.expires_at, unix_ms + HOUR_MS / 2, unix_ms + HOUR_MS * 3 / 2);

    assert_int_equal(dibs_confirm(f->direct, f->ns, "al", "one", id + 1, &reply), DIBS_NO);
    assert_int_equal(dibs_confirm(f->direct, f->ns, "al", "one", id, &reply), DIBS_OK);
    assert_int_equal(reply.id, id);
    assert_int_equal(dibs_cancel(f->direct, f->ns, "al", "one", id, &reply), DIBS_NO);
    assert_holder(f, "al", "one");
}

static void names_in_two_namespaces_are_taken_together_or_not_at_all(void **state) // P6
{
    struct fixture *f = *state;
    struct dibs_reply reply;
    create_namespace(f, "mail", "{\"preset\": \"email\"}");
    const struct dibs_name first[] = {{f->ns, "al"}, {"mail", "al@b.de"}, {NULL, "al"}};
    const struct dibs_name rival[] = {{f->ns, "cy"}, {"mail", "AL@B.DE"}};
    assert_int_equal(dibs_reserve_all(f->direct, first, 3, "one", HOUR_MS, "c", &reply), DIBS_OK);
    assert_int_equal(reply.count, 3);
    uint64_t mail_id = dibs_reply_id(&reply, 1);
    assert_int_equal(dibs_claim_all(f->direct, rival, 2, "two", &reply), DIBS_NO);
    assert_int_equal(reply.index, 1);
    assert_holder(f, "cy", NULL);

    assert_int_equal(dibs_confirm_all(f->direct, first, 2, "one", &reply), DIBS_OK);
    assert_int_equal(dibs_lookup(f->direct, "mail", "al@b.de", &reply), DIBS_OK);
    assert_int_equal(reply.id, mail_id);
    assert_int_equal(dibs_cancel_all(f->direct, first, 3, "one", NULL, &reply), DIBS_OK);
    assert_memory_equal(reply.flags, "\0\0\1", 3);
    assert_int_equal(dibs_release_all(f->direct, first, 3, "one", "k", &reply), DIBS_OK);
    assert_memory_equal(reply.flags, "\1\1\0", 3);
}

static void too_many_names_or_none_are_refused(void **state)
{
    struct fixture *f = *state;
    struct dibs_reply reply;
    const struct dibs_name names[17] = {{NULL, NULL}};
    assert_int_equal(dibs_claim_all(f->direct, names, 17, "one", &reply), DIBS_ERR);
    assert_contains(reply.message, "16");
    assert_int_equal(dibs_claim_all(f->direct, names, 0, "one", &reply), DIBS_ERR);
}

static void a_name_is_swapped_passed_on_and_numbered(void **state)
{
    struct fixture *f = *state;
    struct dibs_reply reply;
    claim_directly(f, "al", "one");
    claim_directly(f, "bo", "two");
    assert_int_equal(dibs_swap(f->direct, f->ns, "al", "bo", "one", NULL, &reply), DIBS_NO);
    assert_int_equal(reply.index, 1);
    assert_int_equal(dibs_swap(f->direct, f->ns, "al", "cy", "one", "k1", &reply), DIBS_OK);
    assert_holder(f, "al", NULL);
    assert_int_equal(dibs_transfer(f->direct, f->ns, "cy", "one", "two", "k2", &reply), DIBS_OK);
    assert_holder(f, "cy", "two");
    assert_int_equal(dibs_transfer(f->direct, f->ns, "cy", "two", "one", "k2", &reply),
                     DIBS_KEYREUSED);

    assert_int_equal(dibs_claim_suffix(f->direct, f->ns, "di", "one", &reply), DIBS_OK);
    char name[16];
    assert_int_equal(snprintf(name, sizeof name, "%.*s", (int)reply.name.length, reply.name.bytes),
                     strlen("di#0000"));
    assert_holder(f, name, "one");
}

static void force_and_fields_by_tag_reach_the_daemon(void **state)
{
    struct fixture *f = *state;
    struct dibs_reply reply;
    create_namespace(f, "long", "{\"min-length\": 9}");
    struct dibs_request request = request_for(f, DIBS_CLAIMSUFFIX, "al", NULL);
    request.ns = dibs_string("long");
    request.fields =
        (struct dibs_field[]){{FIELD_OWNER, dibs_string("one")}, {FIELD_DIGITS, .number = 2}};
    request.field_count = 2;
    assert_int_equal(dibs_call(f->direct, &request, &reply), DIBS_BADNAME);
    request.force = true;
    assert_int_equal(dibs_call(f->direct, &request, &reply), DIBS_OK);
    assert_int_equal(reply.name.length, strlen("al#00"));
}

static void the_rate_limit_goes_to_the_caller_with_its_wait(void **state)
{
    struct fixture *f = *state;
    struct dibs_reply reply;
    create_namespace(f, "slow", "{\"reserve-rate\": \"1/h\"}");
    assert_int_equal(dibs_reserve(f->direct, "slow", "al", "one", HOUR_MS, "c", &reply), DIBS_OK);
    assert_int_equal(dibs_reserve(f->direct, "slow", "bo", "one", HOUR_MS, "c", &reply),
                     DIBS_RATELIMIT);
    assert_in_range(reply.wait_ms, HOUR_MS / 2, HOUR_MS);
    assert_int_equal(strspn(reply.message, "0123456789"), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_reservation_shows_its_deadline_and_keeps_its_id),
        FIXTURE_TEST(names_in_two_namespaces_are_taken_together_or_not_at_all),
        FIXTURE_TEST(too_many_names_or_none_are_refused),
        FIXTURE_TEST(a_name_is_swapped_passed_on_and_numbered),
        FIXTURE_TEST(force_and_fields_by_tag_reach_the_daemon),
        FIXTURE_TEST(the_rate_limit_goes_to_the_caller_with_its_wait),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
