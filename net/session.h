// A connection's conversation, apart from its socket: calls become requests, and their answers
// become replies in the order of the calls. On the connection's core.
#pragma once

#include "net/codec/codec.h"
#include "net/order.h"
#include "net/pool.h"
#include "net/router.h"

// What all of a core's sessions share.
struct sessions {
    struct router *router;
    uint64_t now_us;
    struct pool pool;
    size_t reserved; // for the replies to all of their requests (P8)
    struct call call;
    struct buffer reply;
};

struct session {
    struct origin origin;
    struct sessions *all;
    struct codec codec;
    unsigned home; // the shard that its IDs come from
    bool ended;    // it takes no more input
    size_t reserved;
    struct request *first; // awaiting their replies, linked by next_reply
    struct request *last;
    uint64_t epoch; // of the map by which its last request was sent
    struct order order;
    const struct request *listed; // the last that is in the order, while that is in use
    // While either is set, no input is taken.
    struct request *parked; // the first of a call that is not sent until all before it are answered
    const struct request *awaited; // from the steward
};

static inline void session_renew_pass(struct session *session)
{
    pass_renew(&session->codec.pass, session->all->router->node->charter->tokens);
}

// Takes calls off the input until it has reserved `room` more, or no whole one is left.
void session_take(struct session *session, struct text *input, size_t room);

// Ends the session with an error, after the replies that it still owes.
void session_end(struct session *session, enum status status, const char *message);

// Adds the replies that are ready, until `out` is `enough` bytes long.
void session_reply(struct session *session, struct buffer *out, size_t enough);

// For dispatch.c: adds a request that was taken from the pool, and reserves `room` for it and its
// reply.
void session_add(struct session *session, struct request *request, size_t room);

// For dispatch.c: sends the requests for names that were added last, from `first` on, once it is
// safe.
void session_send(struct session *session, struct request *first);

// Makes a call's requests and sends them on.
void dispatch(struct session *session, struct call *call);
