// What libdibs does after a fault, for each command of a signup.
#include "tests/client/fixture.h"

enum {
    HOUR_MS = 3600 * 1000,
};

// Each case has a tenant of its own, in which "one" has reserved "held" and "other".
struct trial {
    struct dibs_text names[2];
    struct dibs_request request;
    struct ending ending;
};

static const enum dibs_op takers[] = {DIBS_RESERVE,  DIBS_CONFIRM,  DIBS_MCLAIM,
                                      DIBS_MRESERVE, DIBS_MCONFIRM, DIBS_CLAIMSUFFIX};
static const enum dibs_op givers[] = {DIBS_CANCEL,   DIBS_RELEASE, DIBS_MCANCEL,
                                      DIBS_MRELEASE, DIBS_SWAP,    DIBS_TRANSFER};

static void prepare(struct fixture *f, struct trial *trial, enum dibs_op op, const char *key)
{
    struct dibs_reply reply;
    (void)snprintf(f->ns, sizeof f->ns, "default/test-%u", ++f->tests);
    const struct dibs_name held[] = {{f->ns, "held"}, {f->ns, "other"}};
    assert_int_equal(dibs_reserve_all(f->direct, held, 2, "one", HOUR_MS, NULL, &reply), DIBS_OK);
    bool has_two = op == DIBS_SWAP || (op >= DIBS_MCLAIM && op <= DIBS_MRELEASE);
    trial->names[0] = dibs_string("held");
    trial->names[1] = dibs_string(op == DIBS_SWAP ? "new" : "other");
    trial->request = request_for(f, op, NULL, "one");
    trial->request.names = trial->names;
    trial->request.name_count = has_two ? 2 : 1;
    trial->request.key = dibs_string(key);
    trial->request.to = dibs_string(op == DIBS_TRANSFER ? "heir" : NULL);
    trial->request.ttl_ms = op == DIBS_RESERVE || op == DIBS_MRESERVE ? HOUR_MS : 0;
}

// The daemon decides the request, and the client hears only UNAVAILABLE.
static void lose_reply(struct fixture *f, struct trial *trial)
{
    submit_request(f, trial->request, &trial->ending);
    relay_swallow(&f->relay, trial->request.op);
    relay_refuse(&f->relay, STATUS_UNAVAILABLE);
}

static void pass_repeat(struct fixture *f, const struct trial *trial)
{
    relay_pass(&f->relay, trial->request.op);
    dibs_wait(f->client, 0);
}

static void give_to_stranger(struct fixture *f, const char *name)
{
    struct dibs_reply reply;
    assert_int_equal(dibs_transfer(f->direct, f->ns, name, "one", "stranger", NULL, &reply),
                     DIBS_OK);
}

static void a_command_that_only_takes_is_resent_and_hears_its_win(void **state) // P3
{
    struct fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(takers); i++) {
        struct trial trial;
        struct dibs_reply reply;
        prepare(f, &trial, takers[i], NULL);
        lose_reply(f, &trial);
        assert_int_equal(dibs_call(f->direct, &trial.request, &reply), DIBS_OK);
        pass_repeat(f, &trial);
        assert_ended(&trial.ending, DIBS_OK, "");
        assert_int_equal(trial.ending.id, reply.id);
    }
}

static void a_command_that_gives_a_name_up_is_resent_only_with_a_key(void **state) // P3
{
    struct fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(givers); i++) {
        struct trial trial;
        prepare(f, &trial, givers[i], NULL);
        lose_reply(f, &trial);
        assert_false(relay_try_take(&f->relay));
        assert_ended(&trial.ending, DIBS_UNAVAILABLE, "a key");

        prepare(f, &trial, givers[i], "k");
        lose_reply(f, &trial);
        if (givers[i] == DIBS_TRANSFER)
            assert_int_equal(
                dibs_cancel(f->direct, f->ns, "held", "heir", 0, &(struct dibs_reply){0}), DIBS_OK);
        claim_directly(f, "held", "one");
        pass_repeat(f, &trial);
        assert_ended(&trial.ending, DIBS_OK, "");
        assert_holder(f, "held", "one");
    }
}

static void a_no_to_a_repeat_is_doubt_when_the_first_attempt_won(void **state) // P4
{
    struct fixture *f = *state;
    for (size_t i = 0; i < COUNT_OF(takers); i++) {
        struct trial trial;
        if (takers[i] == DIBS_CLAIMSUFFIX) // it would find another number
            continue;
        prepare(f, &trial, takers[i], NULL);
        lose_reply(f, &trial);
        give_to_stranger(f, "held");
        pass_repeat(f, &trial);
        assert_ended(&trial.ending, DIBS_UNAVAILABLE, "the repeat was refused");
    }
}

static void a_no_to_a_keyed_repeat_stands(void **state)
{
    struct fixture *f = *state;
    struct trial trial;
    prepare(f, &trial, DIBS_MCONFIRM, "k");
    give_to_stranger(f, "other");
    lose_reply(f, &trial);
    pass_repeat(f, &trial);
    assert_ended(&trial.ending, DIBS_NO, "");
}

static void the_rate_limit_is_not_retried_and_hides_no_doubt(void **state) // P4
{
    struct fixture *f = *state;
    const struct {
        const char *key;
        bool in_doubt;
        enum dibs_status status;
    } cases[] = {
        {NULL, false, DIBS_RATELIMIT}, {NULL, true, DIBS_UNAVAILABLE}, {"k", true, DIBS_RATELIMIT}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct trial trial;
        prepare(f, &trial, DIBS_RESERVE, cases[i].key);
        submit_request(f, trial.request, &trial.ending);
        relay_take(&f->relay, DIBS_RESERVE);
        relay_refuse(&f->relay, cases[i].in_doubt ? STATUS_UNAVAILABLE : STATUS_TRYAGAIN);
        relay_take(&f->relay, DIBS_RESERVE);
        relay_refuse(&f->relay, STATUS_RATELIMIT);
        assert_false(relay_try_take(&f->relay));
        assert_ended(&trial.ending, cases[i].status, "");
    }
}

// Turns `first` away, lets `second` through, and tells whether the first was then retried.
static bool is_retried_behind(struct fixture *f, struct dibs_request first,
                              struct dibs_request second)
{
    struct ending endings[2];
    submit_request(f, first, &endings[0]);
    submit_request(f, second, &endings[1]);
    relay_take(&f->relay, first.op);
    relay_refuse(&f->relay, STATUS_TRYAGAIN);
    relay_pass(&f->relay, second.op);
    bool retried = relay_try_take(&f->relay);
    if (retried)
        relay_send(&f->relay, relay_decide(&f->relay));
    dibs_wait(f->client, 0);
    assert_ended(&endings[0], retried ? DIBS_OK : DIBS_TRYAGAIN, "");
    return retried;
}

static void several_names_go_behind_no_request_for_any_of_them(void **state) // P7
{
    struct fixture *f = *state;
    const char *spellings[] = {"al", "bo", "cy", "di", "ed", "flo"};
    struct dibs_text names[COUNT_OF(spellings)];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        names[i] = dibs_string(spellings[i]);
    struct dibs_request claim = request_for(f, DIBS_MCLAIM, NULL, "one");
    claim.names = names;
    claim.name_count = COUNT_OF(names);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_false(
            is_retried_behind(f, claim, request_for(f, DIBS_RELEASE, spellings[i], "one")));
    claim.name_count = 4;
    assert_true(is_retried_behind(f, claim, request_for(f, DIBS_RELEASE, "ed", "one")));
}

static void a_stem_goes_behind_no_request_for_its_numbers(void **state)
{
    struct fixture *f = *state;
    struct dibs_request stem = request_for(f, DIBS_CLAIMSUFFIX, "al", "one");
    assert_false(is_retried_behind(f, stem, request_for(f, DIBS_RELEASE, "AL#0042", "one")));
    assert_true(is_retried_behind(f, stem, request_for(f, DIBS_RELEASE, "bo#0042", "one")));
}

static void a_swap_is_not_resent_behind_the_swap_that_cleared_its_way(void **state)
{
    struct fixture *f = *state;
    struct trial refused;
    struct ending later;
    prepare(f, &refused, DIBS_SWAP, "k1");
    claim_directly(f, "new", "two");
    struct dibs_request away = request_for(f, DIBS_SWAP, "new", "two");
    away.names = (struct dibs_text[]){dibs_string("newer")};
    away.name_count = 1;
    away.key = dibs_string("k2");
    submit_request(f, refused.request, &refused.ending);
    submit_request(f, away, &later);
    relay_swallow(&f->relay, DIBS_SWAP);
    relay_swallow(&f->relay, DIBS_SWAP);
    relay_cut(&f->relay);
    relay_pass(&f->relay, DIBS_SWAP);
    assert_false(relay_try_take(&f->relay));
    assert_ended(&refused.ending, DIBS_UNAVAILABLE, "later request");
    assert_ended(&later, DIBS_OK, "");
    assert_holder(f, "new", NULL);
}

static void a_namespace_is_created_again_but_no_setting_lands_on_a_newer_one(void **state)
{
    struct fixture *f = *state;
    struct trial trial = {.request = {.op = DIBS_NSCREATE,
                                      .ns = dibs_string("made"),
                                      .settings = dibs_string("{\"cool-down\": \"1d\"}")}};
    lose_reply(f, &trial);
    pass_repeat(f, &trial);
    assert_ended(&trial.ending, DIBS_OK, "");

    trial.request.op = DIBS_NSSET;
    lose_reply(f, &trial);
    assert_false(relay_try_take(&f->relay));
    assert_ended(&trial.ending, DIBS_UNAVAILABLE, "may or may not have happened");
    assert_false(is_retried_behind(f, trial.request, trial.request));
    assert_true(is_retried_behind(f, trial.request, (struct dibs_request){.op = DIBS_STATUS}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_command_that_only_takes_is_resent_and_hears_its_win),
        FIXTURE_TEST(a_command_that_gives_a_name_up_is_resent_only_with_a_key),
        FIXTURE_TEST(a_no_to_a_repeat_is_doubt_when_the_first_attempt_won),
        FIXTURE_TEST(a_no_to_a_keyed_repeat_stands),
        FIXTURE_TEST(the_rate_limit_is_not_retried_and_hides_no_doubt),
        FIXTURE_TEST(several_names_go_behind_no_request_for_any_of_them),
        FIXTURE_TEST(a_stem_goes_behind_no_request_for_its_numbers),
        FIXTURE_TEST(a_swap_is_not_resent_behind_the_swap_that_cleared_its_way),
        FIXTURE_TEST(a_namespace_is_created_again_but_no_setting_lands_on_a_newer_one),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
