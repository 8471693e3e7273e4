// What the tests of libdibs share: a daemon for each program, and a tenant for each test.
#pragma once

#include "tests/client/relay.h"

struct fixture {
    struct daemon daemon;
    struct dibs *direct; // a client of the daemon itself
    struct relay relay;
    struct dibs *client; // the relay's
    char ns[32];
    unsigned tests;
    unsigned endings;
};

// A copy of a reply that outlives its callback.
struct ending {
    struct fixture *fixture;
    unsigned place; // among the test's endings, from 1; 0 until the callback has run
    enum dibs_status status;
    uint64_t id;
    char message[DIBS_MESSAGE_SIZE];
};

int fixture_start(void **state);
int fixture_stop(void **state);
int fixture_enter(void **state);
int fixture_leave(void **state);

#define FIXTURE_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_enter, fixture_leave)

// Replaces the relay and its client.
void fixture_reopen(struct fixture *fixture, struct dibs_options options);

// A request in the test's tenant. `name` and `owner` may be NULL.
struct dibs_request request_for(const struct fixture *fixture, enum dibs_op op, const char *name,
                                const char *owner);

// Each submits through the relay.
void submit_request(struct fixture *fixture, struct dibs_request request, struct ending *ending);
void submit(struct fixture *fixture, enum dibs_op op, const char *name, const char *owner,
            struct ending *ending);

// These two go straight to the daemon. A NULL owner is nobody.
uint64_t claim_directly(struct fixture *fixture, const char *name, const char *owner);
void assert_holder(struct fixture *fixture, const char *name, const char *owner);

// `settings` is JSON.
void create_namespace(struct fixture *fixture, const char *ns, const char *settings);

void assert_text(struct dibs_text text, const char *expected);
void assert_contains(const char *text, const char *part);
void assert_ended(const struct ending *ending, enum dibs_status status, const char *message_part);
