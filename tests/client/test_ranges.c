// The commands about ranges through libdibs, and what it does when their replies are lost.
#include "tests/client/fixture.h"

#include <stdlib.h>

#define START(hex) .start = {hex, sizeof(hex) - 1}
#define NAME .name = {"alice", 5}

// The report, as a string that lasts until the next call.
static const char *ask(struct fixture *f, struct dibs_request request)
{
    static char json[16384];
    struct dibs_reply reply;
    if (dibs_call(f->direct, &request, &reply) != DIBS_OK)
        fail_msg("%s", reply.message);
    assert_in_range(reply.json.length, 1, sizeof json - 1);
    *text_copy(json, (struct text){reply.json.bytes, reply.json.length}) = '\0';
    return json;
}

static uint64_t number_after(const char *json, const char *key)
{
    assert_contains(json, key);
    return strtoull(strstr(json, key) + strlen(key), NULL, 10);
}

static void run_job(struct fixture *f, struct dibs_request request)
{
    struct dibs_request poll = {.op = DIBS_JOBS, .job = number_after(ask(f, request), "\"job\":")};
    const char *job = ask(f, poll);
    for (uint64_t end_ms = now_ms() + PATIENCE_MS;
         strstr(job, "\"queued\"") || strstr(job, "\"running\""); job = ask(f, poll))
        assert_true(now_ms() < end_ms);
    assert_int_equal(number_after(job, "\"job\":"), poll.job);
    assert_contains(job, "\"done\"");
    assert_null(strstr(job, "\"jobs\""));
}

static void a_range_moves_to_any_shard_even_number_0(void **state)
{
    struct fixture *f = *state;
    for (uint64_t shard = 2; shard-- > 0;) {
        run_job(
            f, (struct dibs_request){.op = DIBS_MOVE, START("0"), .shard = shard, .rate = 1000000});
        const char *map = ask(f, (struct dibs_request){.op = DIBS_RANGES});
        assert_int_equal(number_after(map, "\"shard\":"), shard);
    }
}

static void a_dry_run_queues_no_job(void **state)
{
    const char *plan = ask(*state, (struct dibs_request){.op = DIBS_REBALANCE, .dry_run = true});
    assert_contains(plan, "\"moves\"");
    assert_null(strstr(plan, "\"job\""));
}

static void the_balancer_is_switched(void **state)
{
    ask(*state, (struct dibs_request){.op = DIBS_BALANCER, .mode = dibs_string("off")});
    assert_contains(ask(*state, (struct dibs_request){.op = DIBS_BALANCER}), "false");
}

// The request never reaches the daemon, which the client cannot know.
static bool is_resent(struct fixture *f, struct dibs_request request)
{
    struct ending ending;
    submit_request(f, request, &ending);
    relay_take(&f->relay, request.op);
    relay_cut(&f->relay);
    if (!relay_try_take(&f->relay)) {
        assert_ended(&ending, DIBS_UNAVAILABLE, "could act twice");
        return false;
    }
    relay_send(&f->relay, relay_decide(&f->relay));
    dibs_wait(f->client, 0);
    assert_ended(&ending, DIBS_OK, "");
    return true;
}

static void a_request_that_only_looks_is_resent(void **state)
{
    const struct dibs_request requests[] = {
        {.op = DIBS_RANGES},   {.op = DIBS_WHERE, NAME},
        {.op = DIBS_JOBS},     {.op = DIBS_INSPECT, NAME},
        {.op = DIBS_TOP},      {.op = DIBS_AUDIT},
        {.op = DIBS_BALANCER}, {.op = DIBS_REBALANCE, .dry_run = true},
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_true(is_resent(*state, requests[i]));
}

static void a_change_to_the_map_is_never_resent(void **state)
{
    const struct dibs_request requests[] = {
        {.op = DIBS_SPLIT, START("0")},
        {.op = DIBS_MERGE, START("0")},
        {.op = DIBS_MOVE, START("0")},
        {.op = DIBS_CANCELMOVE},
        {.op = DIBS_REBALANCE},
        {.op = DIBS_DEDICATE, NAME},
        {.op = DIBS_BALANCER, .mode = dibs_string("on")},
        {.op = DIBS_QUARANTINE, NAME},
        {.op = DIBS_QUARANTINERANGE, START("0")},
        {.op = DIBS_CHOOSE, NAME, .owner = dibs_string("one")},
        {.op = DIBS_LIFT, NAME},
        {.op = DIBS_LIFTRANGE, START("0")},
    };
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        assert_false(is_resent(*state, requests[i]));
}

static void a_quarantine_does_not_land_behind_the_lifting_of_a_range(void **state)
{
    struct fixture *f = *state;
    struct ending quarantine;
    struct ending lift;
    ask(f, (struct dibs_request){.op = DIBS_QUARANTINERANGE, START("0")});
    submit(f, DIBS_QUARANTINE, "alice", NULL, &quarantine);
    submit_request(f, (struct dibs_request){.op = DIBS_LIFTRANGE, START("0")}, &lift);
    relay_take(&f->relay, DIBS_QUARANTINE);
    relay_refuse(&f->relay, STATUS_TRYAGAIN);
    relay_pass(&f->relay, DIBS_LIFTRANGE);
    assert_false(relay_try_take(&f->relay));
    assert_ended(&lift, DIBS_OK, "");
    assert_ended(&quarantine, DIBS_TRYAGAIN, "may have gone ahead");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_range_moves_to_any_shard_even_number_0),
        FIXTURE_TEST(a_dry_run_queues_no_job),
        FIXTURE_TEST(the_balancer_is_switched),
        FIXTURE_TEST(a_request_that_only_looks_is_resent),
        FIXTURE_TEST(a_change_to_the_map_is_never_resent),
        FIXTURE_TEST(a_quarantine_does_not_land_behind_the_lifting_of_a_range),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
