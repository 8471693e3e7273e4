// libdibs with tokens, TLS and a Unix socket.
#include "tests/client/fixture.h"

#include <stdlib.h>

enum {
    PATH_SIZE = 300,
    PIPELINE = 4000,
};

struct secured {
    struct daemon daemon;
    char key[PATH_SIZE];
    char certificate[PATH_SIZE];
    char server_by_path[PATH_SIZE];
    char token[128];
    const char *flags[7];
    struct dibs *client;
};

static void make_certificate(struct secured *s, const char *days)
{
    char output[4096];
    // `req` refuses a certificate that has ended, so `x509` signs it again.
    static const char script[] =
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test "
        "-addext subjectAltName=DNS:localhost,DNS:dibs.test,IP:127.0.0.1 -keyout $1 -out $2.new && "
        "openssl x509 -in $2.new -key $1 -days $3 -out $2";
    run_program((const char *[]){"sh", "-c", script, "sh", s->key, s->certificate, days, NULL},
                output, sizeof output);
}

// Replaces the client.
static struct dibs *connect_with(struct secured *s, struct dibs_options options)
{
    options.server = options.server ? options.server : s->daemon.address;
    options.timeout_ms = options.silence_ms = PATIENCE_MS;
    dibs_close(s->client);
    assert_int_equal(dibs_open(&s->client, &options, NULL), DIBS_OK);
    return s->client;
}

static struct dibs_options trusting(const struct secured *s)
{
    return (struct dibs_options){.token = s->token, .tls_ca = s->certificate};
}

static void expect(struct dibs *client, enum dibs_status status, const char *message_part)
{
    struct dibs_reply reply;
    assert_int_equal(dibs_claim(client, NULL, "al", "one", &reply), status);
    assert_contains(reply.message, message_part);
}

static void create_token(struct secured *s, const char *label, const char *settings, char *token)
{
    struct dibs_reply reply;
    struct dibs_request request = {
        .op = DIBS_TOKENCREATE, .label = dibs_string(label), .settings = dibs_string(settings)};
    assert_int_equal(dibs_call(s->client, &request, &reply), DIBS_OK);
    const char *start = memmem(reply.json.bytes, reply.json.length, "dibs_", strlen("dibs_"));
    assert_int_equal(sscanf(start, "%127[^\"]", token), 1);
}

static void restart(struct secured *s)
{
    daemon_kill(&s->daemon);
    daemon_start(&s->daemon);
}

static int start(void **state)
{
    struct secured *s = *state = calloc(1, sizeof *s);
    daemon_open(&s->daemon);
    (void)snprintf(s->key, PATH_SIZE, "%s/key", s->daemon.folder);
    (void)snprintf(s->certificate, PATH_SIZE, "%s/certificate", s->daemon.folder);
    (void)snprintf(s->server_by_path, PATH_SIZE, "unix:%s/socket", s->daemon.folder);
    make_certificate(s, "1");
    expect(connect_with(s, trusting(s)), DIBS_TRYAGAIN, "does not speak TLS");
    connect_with(s, (struct dibs_options){0});
    create_token(s, "root", "{\"role\":\"admin\"}", s->token);

    const char *flags[] = {"--tls-cert", s->certificate, "--tls-key",
                           s->key,       "--unix",       s->server_by_path + strlen("unix:")};
    s->daemon.flags = memcpy(s->flags, flags, sizeof flags);
    restart(s);
    return 0;
}

static int stop(void **state)
{
    struct secured *s = *state;
    dibs_close(s->client);
    daemon_close(&s->daemon);
    free(s);
    return 0;
}

static void a_token_that_is_missing_wrong_weak_or_revoked_is_told(void **state)
{
    struct secured *s = *state;
    expect(connect_with(s, (struct dibs_options){0}), DIBS_NOAUTH, "a token is needed");
    expect(connect_with(s, (struct dibs_options){.token = "dibs_0"}), DIBS_NOAUTH, "wrong");

    char weak[sizeof s->token];
    connect_with(s, trusting(s));
    create_token(s, "weak", "{}", weak);
    struct dibs *admin = s->client;
    s->client = NULL;
    expect(connect_with(s, (struct dibs_options){.token = weak}), DIBS_NOPERM, "role claim");
    struct dibs_request revoke = {.op = DIBS_TOKENREVOKE, .label = dibs_string("weak")};
    assert_int_equal(dibs_call(admin, &revoke, &(struct dibs_reply){0}), DIBS_OK);
    expect(s->client, DIBS_NOAUTH, "revoked");
    dibs_close(admin);
}

static void a_client_logs_in_again_after_a_crash_on_every_transport(void **state)
{
    struct secured *s = *state;
    const struct dibs_options ways[] = {
        trusting(s),
        {.server = s->server_by_path, .token = s->token},
        {.server = s->server_by_path, .token = s->token, .tls_ca = s->certificate},
    };
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++) {
        expect(connect_with(s, ways[i]), DIBS_OK, "");
        restart(s);
        expect(s->client, DIBS_OK, "");
    }
}

static void count_grant(void *granted, const struct dibs_reply *reply)
{
    *(unsigned *)granted += reply->status == DIBS_OK;
}

static void more_than_the_buffers_hold_crosses_tls_both_ways(void **state)
{
    struct secured *s = *state;
    struct dibs *client = connect_with(s, trusting(s));
    unsigned granted = 0;
    for (unsigned i = 0; i < PIPELINE; i++) {
        char name[256];
        (void)snprintf(name, sizeof name, "%0250u", i);
        struct dibs_request claim = {
            .op = DIBS_CLAIM, .name = dibs_string(name), .owner = dibs_string("one")};
        struct dibs_request ids = {.op = DIBS_NEXTID, .count = 65536};
        while (dibs_submit(client, i % 1000 ? &claim : &ids, count_grant, &granted) == DIBS_FULL)
            dibs_wait(client, dibs_unfinished(client) - 1);
    }
    dibs_wait(client, 0);
    assert_int_equal(granted, PIPELINE);
}

static void a_certificate_must_have_the_name_and_a_trusted_signature(void **state)
{
    struct secured *s = *state;
    struct dibs_options options = trusting(s);
    options.tls_name = "dibs.test";
    expect(connect_with(s, options), DIBS_OK, "");
    options.tls_name = "other.test";
    expect(connect_with(s, options), DIBS_TRYAGAIN, "hostname mismatch");
    options.tls_name = "127.0.0.2";
    expect(connect_with(s, options), DIBS_TRYAGAIN, "IP address mismatch");
    options = (struct dibs_options){.token = s->token, .tls = true};
    expect(connect_with(s, options), DIBS_TRYAGAIN, "self-signed");
}

static void options_that_cannot_work_are_refused(void **state)
{
    struct secured *s = *state;
    const struct dibs_options wrong[] = {
        {.tls_name = ""}, {.tls_ca = ""}, {.tls_ca = s->key}, {.server = "unix:"}};
    for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
        assert_int_equal(dibs_open(&(struct dibs *){NULL}, &wrong[i], NULL), DIBS_ERR);
}

static void an_expired_certificate_is_refused(void **state)
{
    struct secured *s = *state;
    make_certificate(s, "-1");
    restart(s);
    expect(connect_with(s, trusting(s)), DIBS_TRYAGAIN, "expired");
    make_certificate(s, "1");
    restart(s);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_token_that_is_missing_wrong_weak_or_revoked_is_told),
        cmocka_unit_test(a_client_logs_in_again_after_a_crash_on_every_transport),
        cmocka_unit_test(more_than_the_buffers_hold_crosses_tls_both_ways),
        cmocka_unit_test(a_certificate_must_have_the_name_and_a_trusted_signature),
        cmocka_unit_test(options_that_cannot_work_are_refused),
        cmocka_unit_test(an_expired_certificate_is_refused),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
