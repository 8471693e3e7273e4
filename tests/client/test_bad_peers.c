// libdibs and a peer that is slow, silent or speaks nonsense.
#include "tests/client/fixture.h"

enum {
    SHORT_MS = 1000,
};

static void submit_hasty_claim(struct fixture *f, const char *name, uint32_t timeout_ms,
                               struct ending *ending)
{
    struct dibs_request request = request_for(f, DIBS_CLAIM, name, "one");
    request.timeout_ms = timeout_ms;
    submit_request(f, request, ending);
}

static void a_deadline_after_sending_leaves_doubt_and_its_late_reply_goes_to_nobody(void **state)
{
    struct fixture *f = *state;
    struct ending hasty;
    struct ending patient;
    claim_directly(f, "bob", "two");
    uint64_t start_ms = now_ms();
    submit_hasty_claim(f, "alice", SHORT_MS, &hasty);
    submit(f, DIBS_CLAIM, "bob", "one", &patient);
    relay_take(&f->relay, DIBS_CLAIM);
    dibs_wait(f->client, 1);
    assert_true(now_ms() - start_ms >= SHORT_MS);
    assert_ended(&hasty, DIBS_UNAVAILABLE, "may or may not have happened");

    relay_send(&f->relay, relay_decide(&f->relay));
    relay_pass(&f->relay, DIBS_CLAIM);
    dibs_wait(f->client, 0);
    assert_ended(&patient, DIBS_NO, "");
}

static void a_request_that_ran_out_unsent_is_never_sent(void **state)
{
    struct fixture *f = *state;
    struct ending endings[3];
    submit(f, DIBS_CLAIM, "before", "one", &endings[0]);
    submit_hasty_claim(f, "alice", 1, &endings[1]);
    submit(f, DIBS_CLAIM, "after", "one", &endings[2]);
    dibs_wait(f->client, 2);
    assert_ended(&endings[1], DIBS_TRYAGAIN, "nothing changed");
    relay_pass(&f->relay, DIBS_CLAIM);
    relay_pass(&f->relay, DIBS_CLAIM);
    assert_false(relay_try_take(&f->relay));
    assert_holder(f, "before", "one");
    assert_holder(f, "alice", NULL);
    assert_holder(f, "after", "one");
}

static void doubt_outlasts_a_later_tryagain_and_retries_slow_down(void **state) // P4
{
    struct fixture *f = *state;
    struct ending claim;
    unsigned attempts = 0;
    submit_hasty_claim(f, "alice", SHORT_MS, &claim);
    while (relay_try_take(&f->relay))
        relay_refuse(&f->relay, attempts++ == 0 ? STATUS_UNAVAILABLE : STATUS_TRYAGAIN);
    assert_ended(&claim, DIBS_UNAVAILABLE, "the shard is busy");
    assert_in_range(attempts, 1, 16); // pauses of at least 1, 2, 4 ... 128 ms
}

static void a_silent_connection_is_replaced(void **state)
{
    struct fixture *f = *state;
    struct ending claim;
    fixture_reopen(f, (struct dibs_options){.silence_ms = SHORT_MS});
    submit(f, DIBS_CLAIM, "alice", "one", &claim);
    relay_swallow(&f->relay, DIBS_CLAIM);
    relay_accept(&f->relay);
    relay_cut(&f->relay);
    relay_pass(&f->relay, DIBS_CLAIM);
    dibs_wait(f->client, 0);
    assert_ended(&claim, DIBS_OK, "");
}

static void a_peer_of_another_protocol_or_version_is_given_up_on(void **state)
{
    struct fixture *f = *state;
    const struct {
        struct text greeting;
        const char *cause;
    } cases[] = {
        {TEXT("HTTP/1.1 400 Bad Request\r\n"), "does not speak"},
        {TEXT("\xdb\x04\0\0dib\x02"), "does not speak"},
        {TEXT("\x10\x0b\0\0\x80\x07\0\0too old"), "too old"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ending claim;
        submit(f, DIBS_CLAIM, "alice", "one", &claim);
        relay_accept(&f->relay);
        relay_send(&f->relay, cases[i].greeting);
        dibs_wait(f->client, 0);
        assert_ended(&claim, DIBS_TRYAGAIN, cases[i].cause);
    }
}

static void a_crowded_daemon_is_dialled_again(void **state)
{
    struct fixture *f = *state;
    struct ending claim;
    submit(f, DIBS_CLAIM, "alice", "one", &claim);
    relay_accept(&f->relay);
    relay_send(&f->relay, TEXT("-TRYAGAIN there are too many connections\r\n"));
    relay_cut(&f->relay);
    relay_pass(&f->relay, DIBS_CLAIM);
    dibs_wait(f->client, 0);
    assert_ended(&claim, DIBS_OK, "");
}

static void garbage_is_never_taken_for_an_answer(void **state) // P4
{
    struct fixture *f = *state;
    const struct {
        enum dibs_op op;
        struct text reply;
    } cases[] = {
        {DIBS_CLAIM, TEXT("\x01\0\0\0")},                 // a no with no reason
        {DIBS_CLAIM, TEXT("\0\0\0\0")},                   // a yes with no id
        {DIBS_CLAIM, TEXT("\0\x05\0\0\x04\x01\0\0\x07")}, // an id of one byte
        {DIBS_CLAIM, TEXT("\0\x05\0\0\x04\x08\0\0\x07")}, // a field longer than its frame
        {DIBS_CLAIM, TEXT("\x63\0\0\0")},                 // no such status
        {DIBS_CLAIM, TEXT("\0\xff\xff\xff")},             // too long
        // a no for a second name
        {DIBS_CLAIM,
         TEXT("\x01\x18\0\0\x81\x08\0\0\x01\0\0\0\0\0\0\0\x86\x08\0\0\x01\0\0\0\0\0\0\0")},
        {DIBS_AVAILABLE, TEXT("\0\x06\0\0\x83\x02\0\0\0\0")}, // a flag too many
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ending ending;
        bool claims = cases[i].op == DIBS_CLAIM;
        submit(f, cases[i].op, "alice", claims ? "one" : NULL, &ending);
        relay_take(&f->relay, cases[i].op);
        relay_send(&f->relay, cases[i].reply);
        relay_accept(&f->relay);
        relay_cut(&f->relay);
        relay_pass(&f->relay, cases[i].op);
        dibs_wait(f->client, 0);
        assert_ended(&ending, DIBS_OK, "");
    }
}

static void a_reply_may_come_bytewise_and_hold_unknown_fields(void **state)
{
    struct fixture *f = *state;
    const struct text reply = TEXT("\0\x13\0\0\xf0\x03\0\0new\x04\x08\0\0\x2a\0\0\0\0\0\0\0");
    struct ending claim;
    submit(f, DIBS_CLAIM, "alice", "one", &claim);
    relay_take(&f->relay, DIBS_CLAIM);
    for (size_t i = 0; i < reply.length; i++) {
        assert_int_equal(claim.place, 0);
        relay_send(&f->relay, (struct text){reply.bytes + i, 1});
        dibs_process(f->client);
    }
    dibs_wait(f->client, 0);
    assert_ended(&claim, DIBS_OK, "");
    assert_int_equal(claim.id, 42);
}

static void a_peer_that_reads_nothing_fills_the_queue_and_blocks_no_call(void **state) // P8
{
    struct fixture *f = *state;
    static const char filler[256 * KIB];
    struct ending first;
    submit(f, DIBS_CLAIM, "alice", "one", &first);
    relay_take(&f->relay, DIBS_CLAIM);
    struct dibs_request large = request_for(f, DIBS_CLAIM, "bob", NULL);
    large.owner = (struct dibs_text){filler, sizeof filler};
    while (dibs_submit(f->client, &large, NULL, NULL) == DIBS_OK)
        dibs_process(f->client);
    assert_int_equal(dibs_unfinished(f->client), 2 * MIB / sizeof filler);
    assert_true(dibs_timeout_ms(f->client) > 0);

    struct dibs_reply reply;
    large.timeout_ms = 20;
    assert_int_equal(dibs_call(f->client, &large, &reply), DIBS_TRYAGAIN);
    assert_contains(reply.message, "stayed full");
    fixture_reopen(f, (struct dibs_options){0});
}

static void closing_tells_each_request_whether_it_was_sent(void **state)
{
    struct fixture *f = *state;
    struct ending sent;
    struct ending unsent;
    submit(f, DIBS_CLAIM, "alice", "one", &sent);
    relay_take(&f->relay, DIBS_CLAIM);
    submit(f, DIBS_CLAIM, "bob", "one", &unsent);
    fixture_reopen(f, (struct dibs_options){0});
    assert_ended(&sent, DIBS_UNAVAILABLE, "closed");
    assert_ended(&unsent, DIBS_TRYAGAIN, "closed");
}

static void one_failing_name_does_not_hold_up_a_small_queue(void **state) // P7
{
    struct fixture *f = *state;
    struct ending stuck;
    struct dibs_request other = request_for(f, DIBS_OWNER, "bob", NULL);
    fixture_reopen(f, (struct dibs_options){.queue = 8});
    submit(f, DIBS_CLAIM, "alice", "one", &stuck);
    for (unsigned passed = 0; passed < 5000;) {
        while (dibs_submit(f->client, &other, NULL, NULL) == DIBS_OK)
            continue;
        assert_true(relay_try_take(&f->relay));
        if (f->relay.request[0] == DIBS_CLAIM) {
            relay_refuse(&f->relay, STATUS_UNAVAILABLE);
        } else {
            relay_send(&f->relay, relay_decide(&f->relay));
            passed++;
        }
        dibs_process(f->client);
    }
    assert_int_equal(stuck.place, 0);
    fixture_reopen(f, (struct dibs_options){0});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_deadline_after_sending_leaves_doubt_and_its_late_reply_goes_to_nobody),
        FIXTURE_TEST(a_request_that_ran_out_unsent_is_never_sent),
        FIXTURE_TEST(doubt_outlasts_a_later_tryagain_and_retries_slow_down),
        FIXTURE_TEST(a_silent_connection_is_replaced),
        FIXTURE_TEST(a_peer_of_another_protocol_or_version_is_given_up_on),
        FIXTURE_TEST(a_crowded_daemon_is_dialled_again),
        FIXTURE_TEST(garbage_is_never_taken_for_an_answer),
        FIXTURE_TEST(a_reply_may_come_bytewise_and_hold_unknown_fields),
        FIXTURE_TEST(a_peer_that_reads_nothing_fills_the_queue_and_blocks_no_call),
        FIXTURE_TEST(closing_tells_each_request_whether_it_was_sent),
        FIXTURE_TEST(one_failing_name_does_not_hold_up_a_small_queue),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
