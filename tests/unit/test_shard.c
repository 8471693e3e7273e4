// A shard, one chosen order of events at a time. test_shard_histories.c tries random ones.
#include "tests/unit/rig.h"

static struct fault fault;

static void start(void)
{
    rig_open(1);
    rig_settle();
}

static void assert_answer(const struct request *request, enum status status)
{
    assert_true(request->done);
    assert_int_equal(request->status, status);
}

TEST(nothing_that_saw_a_change_leaves_before_it_is_durable) // P2
{
    start();
    struct request *claim = rig_post(OP_CLAIM, 1, "ann");
    rig_pass(0);
    struct request *saw[] = {
        rig_post(OP_CLAIM, 1, "ann"), rig_post(OP_CLAIM, 1, "bob"),  rig_post(OP_RELEASE, 1, "bob"),
        rig_post(OP_LOOKUP, 1, ""),   rig_post(OP_AVAILABLE, 1, ""), rig_post(OP_STATUS, 0, ""),
    };
    struct request *elsewhere = rig_post(OP_AVAILABLE, 2, "");
    rig_pass(0);
    assert_answer(elsewhere, STATUS_OK);
    assert_int_equal(rig.unanswered, 1 + COUNT_OF(saw));

    rig_end_write(WRITE_DONE);
    assert_int_equal(rig.unanswered, 0);
    assert_answer(claim, STATUS_OK);
    assert_int_equal(saw[0]->id, claim->id);
    assert_answer(saw[1], STATUS_NO);
    rig_close();
}

TEST(a_change_behind_a_write_in_flight_waits_for_its_own_write) // P2
{
    start();
    rig_post(OP_CLAIM, 1, "ann");
    rig_pass(0);
    struct request *release = rig_post(OP_RELEASE, 1, "ann");
    rig_pass(0);
    rig_end_write(WRITE_DONE);
    struct request *available = rig_post(OP_AVAILABLE, 1, "");
    rig_pass(0);
    assert_false(release->done || available->done);
    rig_end_write(WRITE_DONE);
    assert_answer(release, STATUS_OK);
    assert_answer(available, STATUS_OK);
    rig_close();
}

TEST(a_failed_write_acknowledges_nothing_though_the_next_one_succeeds) // P2
{
    start();
    for (enum write_end end = WRITE_LOST; end <= WRITE_LANDED; end++) {
        struct request *in_flight = rig_post(OP_CLAIM, end, "ann");
        rig_pass(0);
        struct request *behind = rig_post(OP_CLAIM, 10 + end, "ann");
        struct request *refusal = rig_post(OP_CLAIM, end, "bob");
        rig_pass(0);
        rig_end_write(end);
        assert_answer(in_flight, STATUS_UNAVAILABLE);
        assert_answer(behind, STATUS_UNAVAILABLE);
        assert_answer(refusal, STATUS_UNAVAILABLE);
        assert_null(rig.write_task);
        assert_answer(rig_ask(OP_AVAILABLE, 99, ""), STATUS_UNAVAILABLE); // P4
        assert_false(rig_report(OP_STATUS)->serving);
        assert_contains(rig_report(OP_STATUS)->problem.text, "shard-0.");

        rig_await_service();
        assert_answer(rig_ask(OP_CLAIM, 10 + end, "bob"), STATUS_OK);
        if (end != WRITE_TORN)
            assert_answer(rig_ask(OP_OWNER, end, ""), end == WRITE_LANDED ? STATUS_OK : STATUS_NO);
        assert_answer(rig_ask(OP_CLAIM, end, "ann"), STATUS_OK); // P3
    }
    rig_restart();
    assert_int_equal(rig_report(OP_STATUS)->tally.names, 6);
    rig_close();
}

TEST(two_claims_that_race_a_cold_read_have_one_winner) // P1
{
    rig_open(1); // the filter is not loaded yet, so every name is cold
    struct request *first = rig_post(OP_CLAIM, 8, "ann");
    struct request *second = rig_post(OP_CLAIM, 8, "bob");
    struct request *same_hash = rig_post(OP_CLAIM, 9, "bob");
    rig_settle();
    assert_answer(first, STATUS_OK);
    assert_answer(second, STATUS_NO);
    assert_answer(same_hash, STATUS_OK);
    assert_true(rig_report(OP_STATUS)->cold_reads > 0);
    rig_close();
}

TEST(a_name_in_another_shards_range_is_not_called_free) // P4
{
    start();
    char key[KEY_MOST];
    struct request *stray = new_request(OP_AVAILABLE, numbered_key(key, UINT64_MAX, 1), "");
    rig_send(stray);
    assert_ptr_equal(rig_await_message(PHASE_CALL), stray);
    assert_false(stray->done);
    stray->hops = 8; // it has been sent on as often as it may be
    guest_deliver(&rig.shard->guest, stray);
    rig_settle();
    assert_answer(stray, STATUS_TRYAGAIN);
    free(stray);
    rig_close();
}

TEST(an_id_leaves_only_under_a_durable_ceiling) // P5
{
    start();
    struct request *first = rig_post(OP_NEXTID, 0, "");
    rig_pass(0);
    assert_false(first->done);
    rig_end_write(WRITE_DONE);
    assert_answer(first, STATUS_OK);
    struct request *covered = rig_post(OP_NEXTID, 0, "");
    rig_pass(900 * US_PER_MS);
    assert_answer(covered, STATUS_OK);

    rig.now.wall_us -= US_PER_S;
    rig_restart();
    assert_true(rig_ask(OP_NEXTID, 0, "")->id > covered->id);
    rig_close();
}

static void ask_for_more_ids_than_there_are(void)
{
    for (int i = 0; i < 40; i++)
        rig_post(OP_NEXTID, 0, "")->count = LIMIT_IDS;
    rig_pass(0);
}

TEST(a_flood_of_nextid_waits_for_the_clock_and_does_not_starve_claims)
{
    start();
    ask_for_more_ids_than_there_are();
    struct request *claim = rig_post(OP_CLAIM, 1, "ann");
    while (rig.write_task != NULL)
        rig_end_write(WRITE_DONE);
    assert_answer(claim, STATUS_OK);
    assert_true(rig.unanswered > 0);
    rig_settle();
    rig_close();
}

TEST(requests_that_wait_for_ids_are_answered_when_the_shard_fails) // P8
{
    start();
    ask_for_more_ids_than_there_are();
    rig_end_write(WRITE_LOST);
    assert_int_equal(rig.unanswered, 0);
    rig_close();
}

TEST(changes_are_turned_away_when_a_spill_hangs_and_reads_go_on) // P8
{
    start();
    struct request *claim;
    unsigned name = 0;
    do {
        claim = rig_post(OP_CLAIM, name += 2, "ann");
        rig_pass(0);
        while (rig.write_task != NULL)
            rig_end_write(WRITE_DONE);
    } while (claim->done);
    struct request *read = rig_post(OP_OWNER, 2, "");
    rig_pass(10 * US_PER_S);
    assert_answer(claim, STATUS_TRYAGAIN);
    assert_answer(read, STATUS_OK);
    rig_settle();
    assert_answer(rig_ask(OP_CLAIM, name, "bob"), STATUS_OK);
    rig_close();
}

// Claims a name, and returns where its batch is.
static size_t claim_and_locate(void)
{
    rig_post(OP_CLAIM, 1, "ann");
    rig_pass(0);
    size_t offset = rig.write.offset;
    rig_end_write(WRITE_DONE);
    return offset;
}

static void assert_damage_is_noticed(size_t offset)
{
    flip_byte(path_of("%s/journal/shard-0.a", scratch.text).text, offset);
    assert_ok(rig_start(&fault));
    assert_answer(rig_ask(OP_CLAIM, 1, "bob"), STATUS_UNAVAILABLE);
    assert_contains(rig_report(OP_STATUS)->problem.text, "shard-0.a");
    assert_int_equal(rig.store.shards[1]->state, SHARD_SERVING); // P7
    rig_close();
}

TEST(damage_to_the_last_claim_before_a_stop_is_not_taken_for_a_torn_write) // P2
{
    start();
    size_t offset = claim_and_locate();
    rig_stop();
    assert_damage_is_noticed(offset);
}

TEST(damage_to_the_last_claim_before_a_pause_is_not_taken_for_a_torn_write) // P2
{
    start();
    size_t offset = claim_and_locate();
    rig_sleep();
    rig_settle();
    assert_true(rig.wake_us > rig.now.monotonic_us + 60 * US_PER_S); // and then it is idle
    rig_crash();
    assert_damage_is_noticed(offset);
}

TEST(a_leap_gives_no_id_until_it_is_accepted_and_that_survives_a_crash) // P5
{
    start();
    uint64_t before_ms = rig_report(OP_STATUS)->clock_ms;
    uint64_t year_ms = UINT64_C(365) * 86400 * 1000;
    rig.now.wall_us += year_ms * US_PER_MS;
    uint64_t id = rig_ask(OP_NEXTID, 0, "")->id;
    assert_in_range(id_decode(&ID_DEFAULT_LAYOUT, id).unix_ms, before_ms, before_ms + 10);
    assert_int_equal(rig_report(OP_STATUS)->held_leap_ms, year_ms);
    assert_int_equal(rig_report(OP_ACCEPTCLOCK)->held_leap_ms, 0);
    rig_restart();
    assert_true(rig_report(OP_STATUS)->clock_ms >= before_ms + year_ms);
    rig_close();
}

TEST(a_journal_written_with_large_tables_is_replayed_into_small_ones)
{
    start();
    rig_stop();
    rig.sizes.table = 4 * BOOKS_TABLE_LEAST;
    assert_ok(rig_start(&fault));
    unsigned names = 0;
    rig_spill(&names, 1);
    char owner[LIMIT_OWNER + 1] = {0};
    memset(owner, 'o', LIMIT_OWNER);
    for (unsigned end = names + 11000; names < end; names++)
        rig_post(OP_CLAIM, names, owner);
    rig_settle();
    assert_int_equal(rig.shard->spills, 1);

    rig.sizes.table = BOOKS_TABLE_LEAST;
    rig_restart();
    rig_spill(&names, 2);
    assert_int_equal(rig_report(OP_STATUS)->tally.names, names);
    for (unsigned name = 0; name < names; name += 7)
        assert_answer(rig_ask(OP_AVAILABLE, name, ""), STATUS_NO);
    rig_close();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(nothing_that_saw_a_change_leaves_before_it_is_durable),
        IN_SCRATCH(a_change_behind_a_write_in_flight_waits_for_its_own_write),
        IN_SCRATCH(a_failed_write_acknowledges_nothing_though_the_next_one_succeeds),
        IN_SCRATCH(two_claims_that_race_a_cold_read_have_one_winner),
        IN_SCRATCH(a_name_in_another_shards_range_is_not_called_free),
        IN_SCRATCH(an_id_leaves_only_under_a_durable_ceiling),
        IN_SCRATCH(a_flood_of_nextid_waits_for_the_clock_and_does_not_starve_claims),
        IN_SCRATCH(requests_that_wait_for_ids_are_answered_when_the_shard_fails),
        IN_SCRATCH(changes_are_turned_away_when_a_spill_hangs_and_reads_go_on),
        IN_SCRATCH(damage_to_the_last_claim_before_a_stop_is_not_taken_for_a_torn_write),
        IN_SCRATCH(damage_to_the_last_claim_before_a_pause_is_not_taken_for_a_torn_write),
        IN_SCRATCH(a_leap_gives_no_id_until_it_is_accepted_and_that_survives_a_crash),
        IN_SCRATCH(a_journal_written_with_large_tables_is_replayed_into_small_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
