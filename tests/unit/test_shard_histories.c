// A shard under seeded random histories, with every answer checked against the model (P1-P5).
#include "tests/unit/model.h"
#include "tests/unit/rig.h"

enum {
    NAMES = 3000,
    HOT_NAMES = 16,
    SENT_MOST = 4096,
    BURST_MOST = 40,
    IDS_MOST = 1 << 20,
};

// One write in `failure` fails, and one step in `crash` is a crash. 0 is never.
struct odds {
    unsigned failure, crash;
};

static struct history {
    struct belief beliefs[NAMES];
    // A ring of the requests that the model has yet to take in.
    struct sent {
        struct request *request;
        unsigned name, owner;
        uint64_t highest_id; // that had been heard
    } sent[SENT_MOST];
    size_t sent_count, judged_count;
    uint64_t ids[IDS_MOST];
    size_t id_count;
    uint64_t spills, cold_reads, filter_rebuilds, failures, crashes;
} history;

static void send_one(enum op op, unsigned name, unsigned owner)
{
    require(history.sent_count - history.judged_count < SENT_MOST);
    struct request *request = rig_request(op, name, (char[]){(char)('a' + owner), '\0'});
    history.sent[history.sent_count++ % SENT_MOST] =
        (struct sent){rig_send(request), name, owner, rig.highest_id};
}

static void send_burst(void)
{
    static const enum op ops[] = {OP_CLAIM,   OP_CLAIM, OP_CLAIM,  OP_RELEASE,   OP_RELEASE,
                                  OP_RELEASE, OP_OWNER, OP_LOOKUP, OP_AVAILABLE, OP_NEXTID};
    uint64_t *random = &rig.random;
    for (uint64_t count = 1 + random_below(random, BURST_MOST); count > 0; count--) {
        unsigned name = random_below(random, one_in(random, 3) ? HOT_NAMES : NAMES);
        unsigned owner = one_in(random, 3) ? random_below(random, MODEL_OWNERS) : 0;
        send_one(PICK(random, ops), name, owner);
    }
    rig_pass(random_below(random, 300));
}

static void judge(const struct sent *sent)
{
    const struct request *request = sent->request;
    bool new_id = request->done && request->status == STATUS_OK;
    bool issued_now = true;
    if (request->op != OP_NEXTID) {
        struct belief *belief = &history.beliefs[sent->name];
        issued_now = belief->holders == 0;
        new_id = belief_update(belief, request, sent->owner);
    }
    if (new_id) {
        require(!issued_now || request->id > sent->highest_id); // P5
        require(history.id_count < IDS_MOST);
        history.ids[history.id_count++] = request->id;
    }
}

// Once the shard is gone, what is unanswered stays so.
static void judge_answers(void)
{
    for (; history.judged_count < history.sent_count; history.judged_count++) {
        struct sent *sent = &history.sent[history.judged_count % SENT_MOST];
        if (!sent->request->done && rig.shard != NULL)
            return;
        judge(sent);
        free(sent->request);
    }
}

static void take_counts(void)
{
    history.spills += rig.shard->spills;
    history.cold_reads += rig.shard->desk.gates.reads;
    history.filter_rebuilds += rig.shard->books.archive.filter_rebuilds;
}

static enum write_end bad_end(void)
{
    return WRITE_LOST + random_below(&rig.random, 3);
}

static void crash(void)
{
    if (rig.write_task != NULL)
        rig_land_write(bad_end());
    take_counts();
    rig_crash();
    judge_answers();
    history.crashes++;
    rig.now.wall_us += random_below(&rig.random, 3 * US_PER_S) - 2 * US_PER_S;
    rig.sizes.table = BOOKS_TABLE_LEAST + random_below(&rig.random, 2) * JOURNAL_BATCH_MOST;
    rig.sizes.filter = KIB << random_below(&rig.random, 4);
    struct fault fault;
    assert_ok(rig_start(&fault));
}

static bool happens(unsigned odds)
{
    return odds > 0 && one_in(&rig.random, odds);
}

// A chore is left waiting for longer than a read, so that claims race with each of its stages.
static void step_jobs(void)
{
    size_t chores = rig.shard->chore != CHORE_NONE;
    for (size_t steps = 2 * (rig.job_count - chores) + happens(10); steps > 0; steps--)
        if (rig.job_count > 0)
            rig_step_job();
}

static void step(struct odds odds)
{
    uint64_t choice = random_below(&rig.random, 100);
    if (happens(odds.crash)) {
        crash();
    } else if (choice < 35 && history.sent_count - history.judged_count < SENT_MOST / 2) {
        send_burst();
    } else if (choice < 70 && rig.write_task != NULL) {
        bool fails = happens(odds.failure);
        history.failures += fails;
        rig_end_write(fails ? bad_end() : WRITE_DONE);
    } else if (choice < 97) {
        step_jobs();
    } else {
        rig.now.wall_us += random_below(&rig.random, 20000) - 10000;
        rig_pass(random_below(&rig.random, US_PER_S));
    }
    judge_answers();
}

// A wrong "absent" from the filter shows as a held name with no record.
static void check_filter(void)
{
    const struct books *books = &rig.shard->books;
    for (unsigned name = 0; name < NAMES; name++) {
        struct request *request = rig_request(OP_OWNER, name, "");
        struct text value;
        if (history.beliefs[name].surely_held &&
            books_find(books, request_key(request), false, &value) != FOUND_NOT_IN_MEMORY)
            require(value.length > 0); // P1
        free(request);
    }
}

static int compare_ids(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static void audit(void)
{
    rig_await_service();
    judge_answers();
    check_filter();
    for (unsigned name = 0; name < NAMES; name++)
        send_one(OP_LOOKUP, name, 0);
    rig_settle();
    judge_answers();
    uint64_t held = 0;
    for (unsigned name = 0; name < NAMES; name++) {
        require(history.beliefs[name].surely_held || history.beliefs[name].holders == 0);
        held += history.beliefs[name].surely_held;
    }
    assert_int_equal(rig_report(OP_STATUS)->tally.names, held);
    qsort(history.ids, history.id_count, sizeof *history.ids, compare_ids);
    for (size_t i = 1; i < history.id_count; i++)
        require(history.ids[i] != history.ids[i - 1]); // P5
}

static void run(struct odds odds, unsigned steps)
{
    memset(&history, 0, sizeof history);
    rig_open(scatter(chosen_seed()) + steps);
    for (unsigned done = 1; done <= steps; done++) {
        step(odds);
        if (done % 2000 == 0)
            audit();
    }
    take_counts();
    rig_close();
    print_message("%zu requests, %lu spills, %lu cold reads, %lu filter rebuilds, %lu failed "
                  "writes, %lu crashes\n",
                  history.sent_count, history.spills, history.cold_reads, history.filter_rebuilds,
                  history.failures, history.crashes);
    assert_true(history.spills > 0 && history.cold_reads > 0);
}

TEST(churn_through_spills_compactions_and_filter_rebuilds_keeps_every_answer_right)
{
    run((struct odds){0}, 30000);
    assert_true(history.filter_rebuilds > 0);
}

TEST(failed_writes_keep_every_answer_right)
{
    run((struct odds){.failure = 20}, 16000);
    assert_true(history.failures > 20);
}

TEST(crashes_and_failed_writes_keep_every_answer_right)
{
    run((struct odds){.failure = 100, .crash = 300}, 10000);
    assert_true(history.crashes > 10);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(churn_through_spills_compactions_and_filter_rebuilds_keeps_every_answer_right),
        IN_SCRATCH(failed_writes_keep_every_answer_right),
        IN_SCRATCH(crashes_and_failed_writes_keep_every_answer_right),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
