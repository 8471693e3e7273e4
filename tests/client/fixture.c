#include "tests/client/fixture.h"

int fixture_start(void **state)
{
    static struct fixture fixture;
    daemon_open(&fixture.daemon);
    *state = &fixture;
    return 0;
}

int fixture_stop(void **state)
{
    struct fixture *fixture = *state;
    daemon_close(&fixture->daemon);
    return 0;
}

int fixture_enter(void **state)
{
    struct fixture *fixture = *state;
    struct dibs_options options = {.server = fixture->daemon.address, .timeout_ms = PATIENCE_MS};
    (void)snprintf(fixture->ns, sizeof fixture->ns, "default/test-%u", ++fixture->tests);
    fixture->endings = 0;
    relay_open(&fixture->relay, &fixture->daemon, (struct dibs_options){0});
    fixture->client = fixture->relay.client;
    return dibs_open(&fixture->direct, &options, NULL) == DIBS_OK ? 0 : -1;
}

int fixture_leave(void **state)
{
    struct fixture *fixture = *state;
    relay_close(&fixture->relay);
    dibs_close(fixture->direct);
    return 0;
}

void fixture_reopen(struct fixture *fixture, struct dibs_options options)
{
    relay_close(&fixture->relay);
    relay_open(&fixture->relay, &fixture->daemon, options);
    fixture->client = fixture->relay.client;
}

struct dibs_request request_for(const struct fixture *fixture, enum dibs_op op, const char *name,
                                const char *owner)
{
    return (struct dibs_request){
        .op = op,
        .ns = dibs_string(fixture->ns),
        .name = dibs_string(name),
        .owner = dibs_string(owner),
    };
}

static void keep_ending(void *context, const struct dibs_reply *reply)
{
    struct ending *ending = context;
    assert_int_equal(ending->place, 0);
    ending->place = ++ending->fixture->endings;
    ending->status = reply->status;
    ending->id = reply->id;
    (void)snprintf(ending->message, sizeof ending->message, "%s", reply->message);
}

void submit_request(struct fixture *fixture, struct dibs_request request, struct ending *ending)
{
    *ending = (struct ending){.fixture = fixture};
    assert_int_equal(dibs_submit(fixture->client, &request, keep_ending, ending), DIBS_OK);
}

void submit(struct fixture *fixture, enum dibs_op op, const char *name, const char *owner,
            struct ending *ending)
{
    submit_request(fixture, request_for(fixture, op, name, owner), ending);
}

uint64_t claim_directly(struct fixture *fixture, const char *name, const char *owner)
{
    struct dibs_reply reply;
    assert_int_equal(dibs_claim(fixture->direct, fixture->ns, name, owner, &reply), DIBS_OK);
    return reply.id;
}

void assert_holder(struct fixture *fixture, const char *name, const char *owner)
{
    struct dibs_reply reply;
    assert_int_equal(dibs_owner(fixture->direct, fixture->ns, name, &reply),
                     owner ? DIBS_OK : DIBS_NO);
    if (owner)
        assert_text(reply.owner, owner);
}

void create_namespace(struct fixture *fixture, const char *ns, const char *settings)
{
    struct dibs_request request = {
        .op = DIBS_NSCREATE, .ns = dibs_string(ns), .settings = dibs_string(settings)};
    struct dibs_reply reply;
    assert_int_equal(dibs_call(fixture->direct, &request, &reply), DIBS_OK);
}

void assert_text(struct dibs_text text, const char *expected)
{
    assert_int_equal(text.length, strlen(expected));
    assert_memory_equal(text.bytes, expected, text.length);
}

void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("\"%s\" is not in \"%s\"", part, text);
}

void assert_ended(const struct ending *ending, enum dibs_status status, const char *message_part)
{
    assert_int_not_equal(ending->place, 0);
    assert_contains(ending->message, message_part);
    assert_int_equal(ending->status, status);
}
