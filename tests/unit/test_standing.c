// One shard's half of a saga, through spills and crashes (P6). The test plays the other shard.
#include "tests/unit/rig.h"

#define FAR_HASH UINT64_MAX

enum {
    HOLDS = 60,
    FIRST_FILLER = 1000,
};

// Even names share no hash.
static struct request *post_message(enum phase phase, unsigned hold, uint64_t token)
{
    struct request *message = rig_post(OP_MCLAIM, 2 * hold, "ann");
    message->phase = phase;
    struct terms *terms = add_terms(message);
    terms->saga.id = 1 + hold;
    terms->saga.peer = FAR_HASH;
    terms->saga.token = token;
    return message;
}

static void spill_or_crash(unsigned *filler)
{
    if (one_in(&rig.random, 6))
        rig_spill(filler, 1);
    if (one_in(&rig.random, 6))
        rig_restart();
}

TEST(a_hold_stands_until_it_is_ended_and_never_comes_back)
{
    rig_open(chosen_seed());
    unsigned filler = FIRST_FILLER;
    const struct request *holds[HOLDS];
    for (unsigned taken = 0, ended = 0; ended < HOLDS;) {
        if (taken < HOLDS && (ended == taken || !one_in(&rig.random, 3))) {
            holds[taken] = post_message(PHASE_HOLD, taken, 0);
            taken++;
        } else {
            post_message(ended % 2 ? PHASE_UNDO : PHASE_COMMIT, ended,
                         request_terms(holds[ended])->saga.token);
            ended++;
        }
        rig_settle();
        assert_int_equal(rig_report(OP_STATUS)->holds, taken - ended);
        spill_or_crash(&filler);
    }
    rig_spill(&filler, 1);
    rig_restart();
    assert_int_equal(rig_report(OP_STATUS)->holds, 0);
    assert_int_equal(rig_report(OP_STATUS)->tally.names, HOLDS / 2 + filler - FIRST_FILLER);
    for (unsigned i = 0; i < HOLDS; i++) {
        const struct request *lookup = rig_ask(OP_LOOKUP, 2 * i, "");
        assert_int_equal(lookup->status, i % 2 ? STATUS_NO : STATUS_OK);
        assert_int_equal(lookup->id, i % 2 ? 0 : holds[i]->id);
    }
    rig_close();
}

TEST(a_hold_never_times_out_and_is_undone_only_once_its_saga_is_over)
{
    rig_open(1);
    const struct request *hold = post_message(PHASE_HOLD, 1, 0);
    unsigned filler = FIRST_FILLER;
    rig_spill(&filler, 2);
    rig_restart();
    rig_answer(rig_await_message(PHASE_ASK), STATUS_UNAVAILABLE);
    rig_answer(rig_await_message(PHASE_ASK), STATUS_TRYAGAIN);
    assert_null(rig.outbox.first);
    assert_int_equal(rig_ask(OP_CLAIM, 2, "bob")->status, STATUS_TRYAGAIN); // P7
    post_message(PHASE_UNDO, 1, request_terms(hold)->saga.token + 1);
    assert_int_equal(rig_report(OP_STATUS)->holds, 1);

    rig_answer(rig_await_message(PHASE_ASK), STATUS_OK);
    rig_send(rig_await_message(PHASE_UNDO));
    rig.unanswered--; // its answer goes to the shard
    assert_int_equal(rig_ask(OP_CLAIM, 2, "bob")->status, STATUS_OK);
    rig_close();
}

TEST(an_intent_is_sent_once_it_is_durable_and_until_it_is_answered)
{
    rig_open(1);
    rig_settle();
    char key[KEY_MOST];
    struct request *far = new_request(OP_MCLAIM, numbered_key(key, FAR_HASH, 2), "ann");
    struct request *lead = rig_post(OP_MCLAIM, 1, "ann");
    add_terms(lead);
    add_terms(far);
    lead->next_reply = far;
    lead->span = 2;
    far->index = 1;
    rig_pass(0);
    struct request *hold = rig_await_message(PHASE_HOLD);
    request_terms(hold)->saga.token = 77;
    rig_answer(hold, STATUS_OK);
    assert_null(rig.outbox.first); // P2
    rig_answer(rig_await_message(PHASE_COMMIT), STATUS_UNAVAILABLE);
    assert_true(lead->done && lead->status == STATUS_OK);

    unsigned filler = FIRST_FILLER;
    rig_spill(&filler, 2);
    rig_restart();
    struct request *commit = rig_await_message(PHASE_COMMIT);
    assert_true(commit->hash == FAR_HASH && request_terms(commit)->saga.token == 77);
    rig_answer(commit, STATUS_OK);
    rig_spill(&filler, 2);
    rig_restart();
    assert_int_equal(rig_report(OP_STATUS)->sagas, 0);
    assert_int_equal(rig_ask(OP_LOOKUP, 1, "")->id, lead->id);
    rig_close();
    free(far);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_hold_stands_until_it_is_ended_and_never_comes_back),
        IN_SCRATCH(a_hold_never_times_out_and_is_undone_only_once_its_saga_is_over),
        IN_SCRATCH(an_intent_is_sent_once_it_is_durable_and_until_it_is_answered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
