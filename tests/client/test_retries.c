// What libdibs sends again after a lost reply or a passing error, and what it then reports.
#include "tests/client/fixture.h"

static void a_claim_whose_reply_was_lost_hears_its_own_win(void **state) // P3
{
    struct fixture *f = *state;
    struct ending claim;
    submit(f, DIBS_CLAIM, "alice", "one", &claim);
    relay_swallow(&f->relay, DIBS_CLAIM);
    uint64_t id = claim_directly(f, "alice", "one");
    relay_cut(&f->relay);
    relay_pass(&f->relay, DIBS_CLAIM);
    dibs_wait(f->client, 0);
    assert_ended(&claim, DIBS_OK, "");
    assert_int_equal(claim.id, id);
}

static void an_import_is_resent_and_its_conflict_stands(void **state) // P3
{
    struct fixture *f = *state;
    struct ending won;
    struct ending lost;
    submit(f, DIBS_IMPORT, "alice", "one", &won);
    submit(f, DIBS_IMPORT, "ALICE", "two", &lost);
    relay_swallow(&f->relay, DIBS_IMPORT);
    relay_swallow(&f->relay, DIBS_IMPORT);
    relay_cut(&f->relay);
    relay_pass(&f->relay, DIBS_IMPORT);
    relay_pass(&f->relay, DIBS_IMPORT);
    dibs_wait(f->client, 0);
    assert_ended(&won, DIBS_OK, "");
    assert_ended(&lost, DIBS_NO, "");
    assert_holder(f, "alice", "one");
}

static void only_unanswered_requests_are_resent_and_in_order(void **state)
{
    struct fixture *f = *state;
    struct ending endings[4];
    submit(f, DIBS_CLAIM, "bob", "one", &endings[0]);
    submit(f, DIBS_CLAIM, "alice", "one", &endings[1]);
    submit(f, DIBS_CLAIM, "alice", "two", &endings[2]);
    submit(f, DIBS_LOOKUP, "alice", NULL, &endings[3]);
    relay_pass(&f->relay, DIBS_CLAIM);
    relay_take(&f->relay, DIBS_CLAIM);
    relay_send(&f->relay, (struct text){relay_decide(&f->relay).bytes, 7});
    dibs_wait(f->client, 3);
    relay_cut(&f->relay);
    relay_pass(&f->relay, DIBS_CLAIM);
    relay_pass(&f->relay, DIBS_CLAIM);
    relay_pass(&f->relay, DIBS_LOOKUP);
    assert_false(relay_try_take(&f->relay));
    for (unsigned i = 0; i < COUNT_OF(endings); i++) {
        assert_int_equal(endings[i].place, i + 1);
        assert_ended(&endings[i], i == 2 ? DIBS_NO : DIBS_OK, "");
    }
    assert_int_equal(endings[3].id, endings[1].id);
}

static void submit_release_by_id(struct fixture *f, struct ending *ending)
{
    struct dibs_request request = request_for(f, DIBS_RELEASE, "alice", "one");
    request.id = claim_directly(f, "alice", "one");
    submit_request(f, request, ending);
}

static void a_release_with_no_id_is_not_resent_to_free_a_newer_claim(void **state)
{
    struct fixture *f = *state;
    struct ending release;
    claim_directly(f, "alice", "one");
    submit(f, DIBS_RELEASE, "alice", "one", &release);
    relay_swallow(&f->relay, DIBS_RELEASE);
    claim_directly(f, "alice", "one");
    relay_cut(&f->relay);
    assert_false(relay_try_take(&f->relay));
    assert_ended(&release, DIBS_UNAVAILABLE, "may or may not have happened");
    assert_holder(f, "alice", "one");
}

static void a_release_by_id_that_never_arrived_is_resent(void **state)
{
    struct fixture *f = *state;
    struct ending release;
    submit_release_by_id(f, &release);
    relay_take(&f->relay, DIBS_RELEASE);
    relay_cut(&f->relay);
    relay_pass(&f->relay, DIBS_RELEASE);
    dibs_wait(f->client, 0);
    assert_ended(&release, DIBS_OK, "");
    assert_holder(f, "alice", NULL);
}

static void a_resent_release_never_calls_its_own_success_a_no(void **state) // P4
{
    struct fixture *f = *state;
    struct ending release;
    submit_release_by_id(f, &release);
    relay_swallow(&f->relay, DIBS_RELEASE);
    relay_refuse(&f->relay, STATUS_UNAVAILABLE);
    claim_directly(f, "alice", "one");
    relay_pass(&f->relay, DIBS_RELEASE);
    dibs_wait(f->client, 0);
    assert_ended(&release, DIBS_UNAVAILABLE, "the repeat was refused");
    assert_holder(f, "alice", "one");
}

static void an_error_for_a_repeat_does_not_say_that_nothing_changed(void **state) // P4
{
    struct fixture *f = *state;
    struct ending claim;
    submit(f, DIBS_CLAIM, "alice", "one", &claim);
    relay_swallow(&f->relay, DIBS_CLAIM);
    relay_cut(&f->relay);
    relay_take(&f->relay, DIBS_CLAIM);
    relay_refuse(&f->relay, STATUS_ERR);
    dibs_wait(f->client, 0);
    assert_ended(&claim, DIBS_UNAVAILABLE, "");
}

static void tryagain_leaves_a_release_in_no_doubt(void **state)
{
    struct fixture *f = *state;
    struct ending release;
    submit(f, DIBS_RELEASE, "alice", "one", &release);
    relay_take(&f->relay, DIBS_RELEASE);
    relay_refuse(&f->relay, STATUS_TRYAGAIN);
    relay_pass(&f->relay, DIBS_RELEASE);
    dibs_wait(f->client, 0);
    assert_ended(&release, DIBS_NO, "");
}

static void a_claim_is_not_resent_behind_the_release_that_followed_it(void **state)
{
    struct fixture *f = *state;
    struct ending claim;
    struct ending release;
    claim_directly(f, "alice", "one");
    submit(f, DIBS_CLAIM, "ALICE", "two", &claim);
    submit(f, DIBS_RELEASE, "alice", "one", &release);
    relay_swallow(&f->relay, DIBS_CLAIM);
    relay_swallow(&f->relay, DIBS_RELEASE);
    relay_cut(&f->relay);
    assert_false(relay_try_take(&f->relay));
    assert_ended(&claim, DIBS_UNAVAILABLE, "later request");
    assert_holder(f, "alice", NULL);
}

// Turns a claim of `first` away, lets a claim of `second` through, and tells whether
// the first was then retried.
static bool is_retried_behind(struct fixture *f, const char *first, const char *second,
                              const char *second_owner)
{
    struct ending earlier;
    struct ending later;
    submit(f, DIBS_CLAIM, first, "one", &earlier);
    submit(f, DIBS_CLAIM, second, second_owner, &later);
    relay_take(&f->relay, DIBS_CLAIM);
    relay_refuse(&f->relay, STATUS_TRYAGAIN);
    relay_pass(&f->relay, DIBS_CLAIM);
    bool retried = relay_try_take(&f->relay);
    if (retried)
        relay_send(&f->relay, relay_decide(&f->relay));
    dibs_wait(f->client, 0);
    assert_ended(&later, DIBS_OK, "");
    assert_ended(&earlier, retried ? DIBS_OK : DIBS_TRYAGAIN, retried ? "" : "nothing changed");
    assert_int_equal(earlier.place > later.place, retried);
    return retried;
}

static void a_retry_goes_behind_other_names_but_no_spelling_of_its_own(void **state) // P7
{
    struct fixture *f = *state;
    assert_true(is_retried_behind(f, "user-1", "user-2", "two"));
    assert_true(is_retried_behind(f, "josé", "zoë", "two"));
    assert_true(is_retried_behind(f, "renée", "bob", "two"));
    assert_true(is_retried_behind(f, "École", "école", "one"));
    assert_false(is_retried_behind(f, "ann lee", " ANN  Lee", "two"));
    assert_false(is_retried_behind(f, "straße", "STRASSE", "two"));
    assert_false(is_retried_behind(f, "fix", "\uFB01x", "two"));
    assert_false(is_retried_behind(f, "e\u0301t\u00e9", "\u00c9TE\u0301", "two"));
}

// Whatever the namespace's rule is, since the client does not know it.
static void a_retry_goes_behind_no_other_form_of_its_domain(void **state)
{
    struct fixture *f = *state;
    assert_true(is_retried_behind(f, "max@example.com", "max@example.org", "two"));
    assert_true(is_retried_behind(f, "ann@xn--bcher-kva.de", "bob@bücher.de", "two"));
    assert_false(is_retried_behind(f, "a.de", "A.DE.", "two"));
    assert_false(is_retried_behind(f, "b.de", "b\u3002de", "two"));
    assert_false(is_retried_behind(f, "bücher.de", "XN--BCHER-KVA.DE", "two"));
    assert_false(is_retried_behind(f, "c@xn--mnchen-3ya.de", "c@münchen.de", "two"));
    assert_false(is_retried_behind(f, "x\uFF4E--kln-sna.de", "köln.de", "two"));
}

static void requests_for_one_name_that_were_all_turned_away_keep_their_order(void **state)
{
    struct fixture *f = *state;
    const enum dibs_op ops[] = {DIBS_CLAIM, DIBS_RELEASE, DIBS_OWNER};
    struct ending endings[COUNT_OF(ops)];
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        submit(f, ops[i], "alice", ops[i] == DIBS_OWNER ? NULL : "one", &endings[i]);
    for (size_t i = 0; i < 3 * COUNT_OF(ops); i++) {
        relay_take(&f->relay, ops[i % COUNT_OF(ops)]);
        relay_refuse(&f->relay, STATUS_TRYAGAIN);
    }
    for (size_t i = 0; i < COUNT_OF(ops); i++)
        relay_pass(&f->relay, ops[i]);
    dibs_wait(f->client, 0);
    assert_ended(&endings[0], DIBS_OK, "");
    assert_ended(&endings[1], DIBS_OK, "");
    assert_ended(&endings[2], DIBS_NO, "");
}

static void ids_keep_rising_on_a_new_connection(void **state) // P5
{
    struct fixture *f = *state;
    struct ending ids[3];
    submit_request(f, (struct dibs_request){.op = DIBS_NEXTID, .count = 5}, &ids[0]);
    submit_request(f, (struct dibs_request){.op = DIBS_NEXTID}, &ids[1]);
    relay_take(&f->relay, DIBS_NEXTID);
    struct text reply = relay_decide(&f->relay);
    uint64_t fifth = load_le64(reply.bytes + reply.length - sizeof fifth);
    relay_send(&f->relay, reply);
    dibs_wait(f->client, 1);
    relay_cut(&f->relay);
    relay_pass(&f->relay, DIBS_NEXTID);
    assert_int_equal(load_le64(relay_field(&f->relay, FIELD_AFTER).bytes), fifth);
    dibs_wait(f->client, 0);

    relay_cut(&f->relay);
    submit_request(f, (struct dibs_request){.op = DIBS_NEXTID, .after = 1}, &ids[2]);
    relay_pass(&f->relay, DIBS_NEXTID);
    assert_int_equal(load_le64(relay_field(&f->relay, FIELD_AFTER).bytes), ids[1].id);
    dibs_wait(f->client, 0);
    assert_true(fifth < ids[1].id && ids[1].id < ids[2].id);
}

enum {
    HISTORY_LENGTH = 3000,
    HISTORY_NAMES = 12,
    NUMBER_BITS = 12,
    HISTORY_QUEUE = 16,
};

struct turn {
    enum dibs_op op;
    unsigned name;
    unsigned decisions; // how often the daemon saw it
    enum status verdict;
    struct ending ending;
};

// The letter case spells the step's number, which folding hides from the daemon.
static void submit_step(struct fixture *f, struct turn *steps, unsigned number, uint64_t *random)
{
    const enum dibs_op ops[] = {DIBS_CLAIM,    DIBS_CLAIM,   DIBS_RELEASE, DIBS_OWNER,
                                DIBS_RESERVE,  DIBS_CONFIRM, DIBS_CANCEL,  DIBS_MCLAIM,
                                DIBS_MRELEASE, DIBS_TRANSFER};
    struct turn *step = &steps[number];
    *step = (struct turn){ops[random_next(random) % COUNT_OF(ops)],
                          (unsigned)(random_next(random) % HISTORY_NAMES)};
    char name[NUMBER_BITS + 2] = {[NUMBER_BITS] = (char)('a' + step->name)};
    for (unsigned bit = 0; bit < NUMBER_BITS; bit++)
        name[bit] = number >> bit & 1 ? 'X' : 'x';
    const char *owner = random_next(random) % 2 ? "one" : "two";
    struct dibs_request request =
        request_for(f, step->op, name, step->op == DIBS_OWNER ? NULL : owner);
    request.ttl_ms = step->op == DIBS_RESERVE ? PATIENCE_MS : 0;
    request.to = dibs_string(step->op == DIBS_TRANSFER ? "two" : NULL);
    submit_request(f, request, &step->ending);
}

static void decide_step(struct fixture *f, struct turn *steps, unsigned count, bool reply_is_lost)
{
    unsigned number = 0;
    for (unsigned bit = 0; bit < NUMBER_BITS; bit++)
        number |= (unsigned)(relay_field(&f->relay, FIELD_NAME).bytes[bit] == 'X') << bit;
    struct turn *step = &steps[number];
    for (const struct turn *later = step + 1; later < steps + count; later++)
        if (later->name == step->name && later->op != step->op && later->op != DIBS_OWNER)
            assert_int_equal(later->decisions, 0);
    struct text reply = relay_decide(&f->relay);
    step->decisions++;
    step->verdict = (enum status)reply.bytes[0];
    if (!reply_is_lost)
        relay_send(&f->relay, reply);
}

static void run_history(struct fixture *f, struct turn *steps, uint64_t random)
{
    for (unsigned count = 0; count < HISTORY_LENGTH || dibs_unfinished(f->client) > 0;) {
        while (count < HISTORY_LENGTH && dibs_unfinished(f->client) < HISTORY_QUEUE)
            submit_step(f, steps, count++, &random);
        if (!relay_try_take(&f->relay))
            continue;
        uint64_t luck = random_next(&random) % 100;
        if (luck < 6) {
            relay_refuse(&f->relay, STATUS_TRYAGAIN);
            continue;
        }
        decide_step(f, steps, count, luck < 10);
        if (luck < 8)
            relay_refuse(&f->relay, STATUS_UNAVAILABLE);
        else if (luck < 10)
            relay_cut(&f->relay);
    }
}

static void random_faults_never_reorder_a_name_or_hide_a_change(void **state) // P3, P4
{
    struct fixture *f = *state;
    static struct turn steps[HISTORY_LENGTH];
    unsigned seen[DIBS_FULL] = {0};
    run_history(f, steps, 1);
    for (const struct turn *step = steps; step < steps + HISTORY_LENGTH; step++) {
        enum dibs_status status = step->ending.status;
        assert_int_not_equal(step->ending.place, 0);
        seen[status]++;
        if (status == DIBS_TRYAGAIN)
            assert_int_equal(step->decisions, 0);
        else if (status != DIBS_UNAVAILABLE)
            assert_int_equal(status, step->verdict);
        if (step->op == DIBS_RELEASE || step->op == DIBS_CANCEL || step->op == DIBS_MRELEASE ||
            step->op == DIBS_TRANSFER)
            assert_in_range(step->decisions, 0, 1);
    }
    assert_true(seen[DIBS_OK] && seen[DIBS_NO] && seen[DIBS_TRYAGAIN] && seen[DIBS_UNAVAILABLE]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_claim_whose_reply_was_lost_hears_its_own_win),
        FIXTURE_TEST(an_import_is_resent_and_its_conflict_stands),
        FIXTURE_TEST(only_unanswered_requests_are_resent_and_in_order),
        FIXTURE_TEST(a_release_with_no_id_is_not_resent_to_free_a_newer_claim),
        FIXTURE_TEST(a_release_by_id_that_never_arrived_is_resent),
        FIXTURE_TEST(a_resent_release_never_calls_its_own_success_a_no),
        FIXTURE_TEST(an_error_for_a_repeat_does_not_say_that_nothing_changed),
        FIXTURE_TEST(tryagain_leaves_a_release_in_no_doubt),
        FIXTURE_TEST(a_claim_is_not_resent_behind_the_release_that_followed_it),
        FIXTURE_TEST(a_retry_goes_behind_other_names_but_no_spelling_of_its_own),
        FIXTURE_TEST(a_retry_goes_behind_no_other_form_of_its_domain),
        FIXTURE_TEST(requests_for_one_name_that_were_all_turned_away_keep_their_order),
        FIXTURE_TEST(ids_keep_rising_on_a_new_connection),
        FIXTURE_TEST(random_faults_never_reorder_a_name_or_hide_a_change),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
