// libdibs and a real daemon, with nothing between them.
#include "core/limits.h"
#include "tests/client/fixture.h"

#include <sys/epoll.h>
#include <unistd.h>

static void a_name_is_claimed_looked_up_and_released(void **state)
{
    struct fixture *f = *state;
    struct dibs_reply reply;
    uint64_t id = claim_directly(f, "Alice", "one");
    assert_int_equal(claim_directly(f, "Alice", "one"), id); // P3
    assert_int_equal(dibs_claim(f->direct, f->ns, "ALICE", "two", &reply), DIBS_NO);
    assert_string_equal(dibs_reason_word(reply.reason), "claimed");

    assert_int_equal(dibs_lookup(f->direct, f->ns, "alice", &reply), DIBS_OK);
    assert_text(reply.name, "Alice");
    assert_text(reply.owner, "one");
    assert_int_equal(reply.id, id);
    assert_int_equal(reply.state, DIBS_STATE_CLAIMED);
    assert_string_equal(reply.message, "");

    assert_int_equal(dibs_release(f->direct, f->ns, "alice", "one", id + 1, &reply), DIBS_NO);
    assert_int_equal(reply.reason, DIBS_REASON_NOT_HOLDER);
    assert_int_equal(dibs_release(f->direct, f->ns, "alice", "one", id, &reply), DIBS_OK);
    assert_holder(f, "alice", NULL);
}

static void the_namespace_is_default_unless_given(void **state)
{
    struct fixture *f = *state;
    struct dibs_reply reply;
    assert_int_equal(dibs_claim(f->direct, NULL, "plain", "one", &reply), DIBS_OK);
    assert_int_equal(dibs_owner(f->direct, "default", "plain", &reply), DIBS_OK);
    assert_holder(f, "plain", NULL);
}

static void the_largest_request_and_reply_go_through(void **state)
{
    struct fixture *f = *state;
    static char spellings[LIMIT_NAMES_READ][LIMIT_SPELLING + 1];
    static struct dibs_text names[LIMIT_NAMES_READ];
    for (size_t i = 0; i < LIMIT_NAMES_READ; i++) {
        (void)snprintf(spellings[i], sizeof spellings[i], "%*zu", LIMIT_SPELLING, i);
        names[i] = dibs_string(spellings[i]);
    }
    claim_directly(f, "700", "one");
    struct dibs_request request = request_for(f, DIBS_AVAILABLE, NULL, NULL);
    request.names = names;
    request.name_count = LIMIT_NAMES_READ;
    struct dibs_reply reply;
    for (int round = 0; round < 3; round++) {
        assert_int_equal(dibs_call(f->direct, &request, &reply), DIBS_OK);
        assert_int_equal(reply.count, LIMIT_NAMES_READ);
        for (size_t i = 0; i < reply.count; i++)
            assert_int_equal(reply.flags[i], i != 700);
    }

    assert_int_equal(dibs_next_ids(f->direct, LIMIT_IDS, &reply), DIBS_OK);
    assert_int_equal(reply.count, LIMIT_IDS);
    assert_int_equal(reply.id, dibs_reply_id(&reply, 0));
    for (size_t i = 1; i < reply.count; i++)
        assert_true(dibs_reply_id(&reply, i) > dibs_reply_id(&reply, i - 1));
}

static void a_wrong_request_gets_its_cause_and_harms_no_other(void **state)
{
    struct fixture *f = *state;
    struct dibs_reply reply;
    assert_int_equal(dibs_claim(f->direct, f->ns, "a\tb", "one", &reply), DIBS_BADNAME);
    assert_contains(reply.message, "control character");
    assert_int_equal(dibs_claim(f->direct, "nowhere", "a", "one", &reply), DIBS_NONAMESPACE);
    assert_int_equal(dibs_claim(f->direct, f->ns, "a", NULL, &reply), DIBS_ERR);
    assert_int_equal(dibs_call(f->direct, &(struct dibs_request){0}, &reply), DIBS_ERR);

    struct dibs_request huge = request_for(f, DIBS_CLAIM, "a", "one");
    huge.owner.length = SIZE_MAX;
    assert_int_equal(dibs_call(f->direct, &huge, &reply), DIBS_ERR);
    assert_contains(reply.message, "2 MiB");
    assert_holder(f, "a", NULL);
}

static void bad_options_are_refused_with_their_cause(void **state)
{
    (void)state;
    const char *servers[] = {"",
                             "127.0.0.1",
                             ":1",
                             "127.0.0.1:",
                             "127.0.0.1:0",
                             "[]:1",
                             "127.0.0.1:65536",
                             "127.0.0.1:http"};
    struct dibs *client;
    char message[DIBS_MESSAGE_SIZE];
    for (size_t i = 0; i < COUNT_OF(servers); i++) {
        struct dibs_options options = {.server = servers[i]};
        assert_int_equal(dibs_open(&client, &options, message), DIBS_ERR);
        assert_null(client);
        assert_contains(message, "HOST:PORT");
    }
    struct dibs_options options = {.server = "[::1]:1", .queue = DIBS_MOST_QUEUE + 1};
    assert_int_equal(dibs_open(&client, &options, message), DIBS_ERR);
    assert_contains(message, "queue");
}

enum {
    STREAM_LENGTH = 50000,
};

// Claims numbered names, each submitted by the callback of an earlier one.
struct stream {
    struct fixture *fixture;
    size_t submitted, ended;
    uint64_t ids[STREAM_LENGTH];
};

static bool extend(struct stream *stream, dibs_callback *callback)
{
    char name[32];
    (void)snprintf(name, sizeof name, "näme-%zu", stream->submitted);
    struct dibs_request request = request_for(stream->fixture, DIBS_CLAIM, name, name);
    bool added = stream->submitted < STREAM_LENGTH &&
                 dibs_submit(stream->fixture->direct, &request, callback, stream) == DIBS_OK;
    stream->submitted += added;
    return added;
}

static void stream_on(void *context, const struct dibs_reply *reply)
{
    struct stream *stream = context;
    assert_int_equal(reply->status, DIBS_OK);
    stream->ids[stream->ended++] = reply->id;
    assert_true(extend(stream, stream_on) || stream->submitted == STREAM_LENGTH);
}

static void start_stream(struct stream *stream, struct fixture *fixture)
{
    stream->fixture = fixture;
    stream->submitted = stream->ended = 0;
    while (extend(stream, stream_on))
        continue;
    assert_int_equal(stream->submitted, DIBS_DEFAULT_QUEUE); // P8
}

// P2, P3. The descriptor is registered once, and serves both connections.
static void a_pipeline_in_an_epoll_loop_outlives_a_killed_daemon(void **state)
{
    struct fixture *f = *state;
    static struct stream first;
    static struct stream again;
    int poller = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = EPOLLIN};
    assert_int_equal(epoll_ctl(poller, EPOLL_CTL_ADD, dibs_fd(f->direct), &event), 0);
    start_stream(&first, f);
    for (bool killed = false; dibs_unfinished(f->direct) > 0;) {
        assert_true(epoll_wait(poller, &event, 1, dibs_timeout_ms(f->direct)) >= 0);
        dibs_process(f->direct);
        if (!killed && first.ended > STREAM_LENGTH / 3) {
            daemon_kill(&f->daemon);
            dibs_process(f->direct);
            daemon_start(&f->daemon);
            killed = true;
        }
    }
    close(poller);
    assert_int_equal(first.ended, STREAM_LENGTH);
    assert_int_equal(dibs_timeout_ms(f->direct), -1);

    start_stream(&again, f);
    dibs_wait(f->direct, 0);
    assert_memory_equal(first.ids, again.ids, sizeof first.ids);
}

static void a_blocking_call_waits_its_turn_in_a_full_queue(void **state)
{
    struct fixture *f = *state;
    struct dibs_request request = request_for(f, DIBS_CLAIM, "queued", "one");
    while (dibs_submit(f->direct, &request, NULL, NULL) == DIBS_OK)
        continue;
    assert_holder(f, "queued", "one");
    assert_int_equal(dibs_unfinished(f->direct), 0);
}

static void try_to_block(void *context, const struct dibs_reply *reply)
{
    struct fixture *f = context;
    struct dibs_reply inner;
    assert_int_equal(reply->status, DIBS_OK);
    assert_int_equal(dibs_next_ids(f->direct, 1, &inner), DIBS_ERR);
    assert_contains(inner.message, "callback");
    f->endings++;
}

static void a_callback_cannot_block(void **state)
{
    struct fixture *f = *state;
    struct dibs_request request = {.op = DIBS_STATUS};
    assert_int_equal(dibs_submit(f->direct, &request, try_to_block, f), DIBS_OK);
    dibs_wait(f->direct, 0);
    assert_int_equal(f->endings, 1);
}

static void a_restart_between_calls_puts_no_release_in_doubt(void **state)
{
    struct fixture *f = *state;
    struct dibs_reply reply;
    claim_directly(f, "idle", "one");
    daemon_kill(&f->daemon);
    daemon_start(&f->daemon);
    assert_int_equal(dibs_release(f->direct, f->ns, "idle", "one", 0, &reply), DIBS_OK);
}

static void with_no_daemon_nothing_changed(void **state)
{
    struct fixture *f = *state;
    struct dibs_request request = request_for(f, DIBS_CLAIM, "late", "one");
    struct dibs_reply reply;
    request.timeout_ms = 300;
    daemon_kill(&f->daemon);
    dibs_call(f->direct, &request, &reply);
    daemon_start(&f->daemon);
    assert_int_equal(reply.status, DIBS_TRYAGAIN);
    assert_contains(reply.message, f->daemon.address);
    assert_contains(reply.message, "nothing changed");
    assert_holder(f, "late", NULL);
}

static void the_manuals_examples_run(void **state)
{
    struct fixture *f = *state;
    const char *blocking[] = {BLOCKING_EXAMPLE, f->daemon.address, NULL};
    const char *blocking_cxx[] = {BLOCKING_CXX_EXAMPLE, f->daemon.address, NULL};
    const char *loop[] = {LOOP_EXAMPLE, f->daemon.address, NULL};
    char output[1024];
    char expected[64];
    struct dibs_reply reply;
    run_program(blocking, output, sizeof output);
    assert_int_equal(dibs_lookup(f->direct, NULL, "alice", &reply), DIBS_OK);
    (void)snprintf(expected, sizeof expected, "Alice is ours, with id %ju\n", (uintmax_t)reply.id);
    assert_string_equal(output, expected);
    run_program(blocking_cxx, output, sizeof output);
    assert_string_equal(output, expected);

    assert_int_equal(dibs_claim(f->direct, NULL, "link-7", "another", &reply), DIBS_OK);
    run_program(loop, output, sizeof output);
    assert_string_equal(output, "9999 granted, 1 taken, 0 failed\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        FIXTURE_TEST(a_name_is_claimed_looked_up_and_released),
        FIXTURE_TEST(the_namespace_is_default_unless_given),
        FIXTURE_TEST(the_largest_request_and_reply_go_through),
        FIXTURE_TEST(a_wrong_request_gets_its_cause_and_harms_no_other),
        FIXTURE_TEST(bad_options_are_refused_with_their_cause),
        FIXTURE_TEST(a_pipeline_in_an_epoll_loop_outlives_a_killed_daemon),
        FIXTURE_TEST(a_blocking_call_waits_its_turn_in_a_full_queue),
        FIXTURE_TEST(a_callback_cannot_block),
        FIXTURE_TEST(a_restart_between_calls_puts_no_release_in_doubt),
        FIXTURE_TEST(with_no_daemon_nothing_changed),
        FIXTURE_TEST(the_manuals_examples_run),
    };
    return cmocka_run_group_tests(tests, fixture_start, fixture_stop);
}
