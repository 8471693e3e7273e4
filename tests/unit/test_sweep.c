// Records that run out, through spills, failed writes and crashes.
#include "tests/unit/rig.h"

enum {
    NAMES = 4000,
    BURST_MOST = 60,
    LIFE_MOST_MS = 4000,
};

// What the answers have shown.
static struct history {
    uint64_t ids[NAMES];
    bool claimed[NAMES];
    uint64_t reserved, confirmed, cancelled;
    uint64_t spills, upsets;
} history;

static uint64_t some_life_ms(void)
{
    return 1 + random_below(&rig.random, LIFE_MOST_MS);
}

// Between them, the changes leave every kind of record that runs out.
static struct request *send_change(enum op op, unsigned name)
{
    struct request *request = rig_send(rig_request(op, name, "ann"));
    struct terms *terms = add_terms(request);
    terms->ttl_ms = some_life_ms();
    terms->cool_down_ms = some_life_ms();
    terms->key_life_ms = some_life_ms();
    terms->longest_hold_ms = LIFE_MOST_MS;
    terms->guarded = name / 2 % 3 == 0;
    request->span = op == OP_RESERVE;
    if (one_in(&rig.random, 4)) {
        request->given = FIELD_BIT(FIELD_KEY);
        request->span = 1;
        terms->key_length = sizeof(uint64_t);
        store_le64(terms->bytes, random_next(&rig.random));
    }
    return request;
}

static void hear(struct request *request, unsigned name)
{
    assert_in_range(request->status, STATUS_OK, STATUS_NO);
    if (request->status == STATUS_OK && request->op == OP_RESERVE) {
        history.reserved += request->id != history.ids[name];
        history.ids[name] = request->id;
    } else if (request->status == STATUS_OK) {
        history.confirmed += !history.claimed[name] && request->op == OP_CONFIRM;
        history.cancelled += !history.claimed[name] && request->op != OP_CONFIRM;
        history.claimed[name] = request->op == OP_CONFIRM;
    }
    free(request);
}

// It leaves the sweep's work, and any spill, where they stand.
static void await_answers(void)
{
    for (rig_pass(0); rig.unanswered > 0;)
        rig_step();
}

static void change_some(void)
{
    static const enum op ops[] = {OP_RESERVE, OP_RESERVE, OP_RESERVE,
                                  OP_CONFIRM, OP_CANCEL,  OP_RELEASE};
    struct request *requests[BURST_MOST];
    unsigned names[BURST_MOST];
    size_t count = 1 + random_below(&rig.random, BURST_MOST);
    for (size_t i = 0; i < count; i++) {
        names[i] = random_below(&rig.random, NAMES);
        requests[i] = send_change(PICK(&rig.random, ops), names[i]);
    }
    await_answers();
    for (size_t i = 0; i < count; i++)
        hear(requests[i], names[i]);
}

// Only the sweep's changes are in doubt, so the counts stay exact.
static void upset(void)
{
    enum write_end end = WRITE_LOST + random_below(&rig.random, 3);
    history.upsets++;
    if (rig.write_task != NULL && one_in(&rig.random, 2)) {
        rig_end_write(end);
        rig_await_service();
        return;
    }
    if (rig.write_task != NULL)
        rig_land_write(end);
    history.spills += rig.shard->spills;
    rig.now.wall_us -= random_below(&rig.random, US_PER_S);
    rig_restart();
}

static void let_time_pass(void)
{
    // A long pause leaves the sweep a backlog.
    rig_pass(random_below(&rig.random, one_in(&rig.random, 20) ? 3 * US_PER_S : 30 * US_PER_MS));
    for (uint64_t steps = random_below(&rig.random, 40); steps > 0; steps--)
        if (rig.write_task != NULL || rig.job_count > 0 ||
            rig.wake_us < rig.now.monotonic_us + US_PER_MS)
            rig_step();
}

static void assert_counts_add_up(void)
{
    const struct shard_report *report = rig_report(OP_STATUS);
    assert_int_equal(report->endings.confirmed, history.confirmed);
    assert_int_equal(report->endings.cancelled, history.cancelled);
    assert_int_equal(report->endings.expired + report->tally.reservations,
                     history.reserved - history.confirmed - history.cancelled);
}

static void release_all(void)
{
    for (unsigned name = 0; name < NAMES; name++) {
        if (!history.claimed[name])
            continue;
        struct request *request = send_change(OP_RELEASE, name);
        await_answers();
        hear(request, name);
    }
}

static void await_rest(void)
{
    for (rig_settle(); rig.wake_us < rig.now.monotonic_us + 60 * US_PER_S; rig_settle())
        rig_sleep();
}

static bool count_key(void *count, __attribute__((unused)) struct text key,
                      __attribute__((unused)) struct text value)
{
    ++*(size_t *)count;
    return true;
}

static size_t stored_keys(char kind)
{
    size_t count = 0;
    struct fault fault;
    assert_ok(db_scan(rig.store.db, 0, (struct text){&kind, 1},
                      (struct text){&(char){(char)(kind + 1)}, 1}, count_key, &count, &fault));
    return count;
}

TEST(all_that_runs_out_is_counted_once_and_leaves_nothing_behind)
{
    rig_open(chosen_seed());
    for (unsigned round = 1; round <= 800; round++) {
        change_some();
        let_time_pass();
        if (one_in(&rig.random, 30))
            upset();
        if (round % 50 == 0)
            assert_counts_add_up();
    }
    release_all();
    assert_true(stored_keys(KEY_DEADLINES) > 0);
    assert_true(history.spills > 3 && history.upsets > 10 && history.confirmed > 100);

    await_rest();
    assert_counts_add_up();
    const struct shard_report *report = rig_report(OP_STATUS);
    assert_true(report->endings.expired > 1000);
    assert_int_equal(report->tally.reservations, 0);
    assert_int_equal(report->tally.records, 0);
    assert_int_equal(report->oldest_unswept_ms, 0);
    unsigned filler = NAMES;
    rig_spill(&filler, 1);
    assert_int_equal(stored_keys(KEY_DEADLINES), 0);
    assert_int_equal(stored_keys(KEY_NAME), rig.shard->books.frozen.tally.names);
    rig_close();
}

static void reserve(unsigned name, uint64_t life_ms)
{
    struct request *request = rig_post(OP_RESERVE, name, "ann");
    request->span = 1;
    request_terms(request)->ttl_ms = request_terms(request)->longest_hold_ms = life_ms;
    await_answers();
    assert_int_equal(request->status, STATUS_OK);
}

static void assert_all_expire(uint64_t count)
{
    await_rest();
    assert_int_equal(rig_report(OP_STATUS)->endings.expired, count);
}

TEST(a_spill_that_brings_an_earlier_deadline_is_not_passed_over)
{
    rig_open(1);
    unsigned filler = NAMES;
    for (unsigned name = 0; name < 3; name++) {
        reserve(name, 30000 - 10000 * name);
        rig_spill(&filler, 1);
    }
    assert_all_expire(3);
    rig_close();
}

// Ends writes, and leaves jobs alone.
static void claim_until_frozen(unsigned *filler)
{
    while (rig.shard->books.spare != SPARE_FROZEN) {
        rig_post(OP_CLAIM, (*filler)++, "filler");
        for (rig_pass(0); rig.write_task != NULL;)
            rig_end_write(WRITE_DONE);
    }
}

TEST(deadlines_that_pass_during_a_spill_are_not_passed_over)
{
    rig_open(1);
    unsigned filler = NAMES;
    reserve(0, 20000);
    rig_spill(&filler, 1);
    reserve(2, 10000);
    claim_until_frozen(&filler);
    rig_pass(30 * US_PER_S);
    assert_all_expire(2);
    rig_close();
}

// The read is decided before the sweep has its turn, and changes nothing itself.
TEST(a_reservation_that_was_told_as_ended_stays_so_though_the_wall_clock_goes_back) // P2
{
    rig_open(1);
    rig_settle();
    const enum op ops[] = {OP_LOOKUP, OP_AVAILABLE, OP_CONFIRM, OP_CANCEL};
    for (unsigned name = 0; name < COUNT_OF(ops); name++) {
        reserve(name, 5000);
        rig_settle();
        const struct request *told = rig_post(ops[name], name, "ann");
        rig_pass(5 * US_PER_S);
        await_answers();
        assert_int_equal(told->status, ops[name] == OP_AVAILABLE ? STATUS_OK : STATUS_NO);
        rig.now.wall_us -= 60 * US_PER_S;
        rig_restart();
        assert_int_equal(rig_ask(OP_CONFIRM, name, "ann")->status, STATUS_NO);
    }
    rig_close();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(all_that_runs_out_is_counted_once_and_leaves_nothing_behind),
        IN_SCRATCH(a_spill_that_brings_an_earlier_deadline_is_not_passed_over),
        IN_SCRATCH(deadlines_that_pass_during_a_spill_are_not_passed_over),
        IN_SCRATCH(a_reservation_that_was_told_as_ended_stays_so_though_the_wall_clock_goes_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
