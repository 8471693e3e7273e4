#include "net/session.h"

#include "net/guard.h"

#include <assert.h>

// The op of a request that only keeps the place of a reply which is already in its bytes.
enum {
    OP_LITERAL = 0
};

void session_add(struct session *session, struct request *request, size_t room)
{
    request->origin = &session->origin;
    request->core = (uint16_t)session->all->router->core;
    request->sent_us = (uint32_t)session->all->now_us;
    request->dialect = (uint8_t)session->codec.dialect;
    request->reply_room = (uint32_t)(sizeof *request + room);
    session->reserved += request->reply_room;
    session->all->reserved += request->reply_room;
    if (session->first == NULL)
        session->first = request;
    else
        session->last->next_reply = request;
    session->last = request;
}

static void send_call(struct session *session, struct request *first)
{
    struct request *request = first;
    for (unsigned left = first->parts; left > 0; left--) {
        assert(request != NULL);
        struct request *next = request->next_reply;
        if (!request->done)
            router_send_by_hash(session->all->router, request);
        request = next;
    }
}

// Lists the requests up to `end` that are not listed yet.
static void list_requests(struct session *session, const struct request *end)
{
    const struct request *request =
        session->order.watched > 0 ? session->listed->next_reply : session->first;
    for (; request != end; request = request->next_reply) {
        order_add(&session->order, request->hash);
        session->listed = request;
    }
}

void session_send(struct session *session, struct request *first)
{
    struct order *order = &session->order;
    bool takes_another_way = first->span > 1;
    // Those sent by an older map may yet be sent on, and so be overtaken.
    bool was_rerouted =
        session->epoch != session->all->router->map->epoch && session->first != first;
    session->epoch = session->all->router->map->epoch;
    if (order->watched > 0 || takes_another_way || was_rerouted) {
        list_requests(session, first);
        if (was_rerouted)
            order->watched = order_count(order);
        for (const struct request *request = first; request != NULL; request = request->next_reply)
            if (order_has(order, request->hash))
                session->parked = first;
        for (const struct request *request = first; request != NULL; request = request->next_reply)
            order_add(order, request->hash);
        session->listed = session->last;
    }
    if (takes_another_way)
        order->watched = order_count(order);
    if (session->parked == NULL)
        send_call(session, first);
}

static void add_literal(struct session *session)
{
    struct buffer *reply = &session->all->reply;
    for (size_t at = 0; at < reply->length; at += POOL_BYTES_MOST) {
        struct text piece = {reply->bytes + at, min_u64(reply->length - at, POOL_BYTES_MOST)};
        struct request *request = pool_begin(&session->all->pool, piece.length);
        *request = (struct request){
            .op = OP_LITERAL, .parts = 1, .count = (uint32_t)piece.length, .done = true};
        text_copy(request->bytes, piece);
        pool_take(&session->all->pool, request, piece.length);
        session_add(session, request, 2 * piece.length);
    }
    reply->length = 0;
}

void session_take(struct session *session, struct text *input, size_t room)
{
    struct sessions *all = session->all;
    size_t limit = session->reserved + room;
    session_renew_pass(session);
    while (input->length > 0 && !session->ended && session->parked == NULL &&
           session->awaited == NULL && session->reserved < limit) {
        enum decoded decoded = codec_decode(&session->codec, input, &all->call, &all->reply);
        if (decoded == DECODED_NOTHING)
            return;
        session->codec.need = 0;
        session->ended = decoded == DECODED_LAST_REPLY;
        if (decoded == DECODED_CALL && guard_admits(&session->codec, &all->call, &all->reply))
            dispatch(session, &all->call);
        if (all->reply.length > 0)
            add_literal(session);
    }
}

void session_end(struct session *session, enum status status, const char *message)
{
    codec_error(session->codec.dialect, &session->all->reply, status, "%s", message);
    add_literal(session);
    session->ended = true;
}

static bool is_ready(const struct request *first)
{
    const struct request *request = first;
    for (unsigned i = 0; i < first->parts; i++, request = request->next_reply)
        if (!request->done)
            return false;
    return true;
}

void session_reply(struct session *session, struct buffer *out, size_t enough)
{
    struct sessions *all = session->all;
    while (session->first != NULL && out->length < enough && is_ready(session->first)) {
        struct request *first = session->first;
        if (first->op == OP_LITERAL)
            buffer_add(out, (struct text){first->bytes, first->count});
        else
            codec_encode(all->router->node, first, out);
        if (first == session->awaited) {
            free(first->document);
            session->awaited = NULL;
        }
        for (unsigned parts = first->parts; parts > 0; parts--) {
            struct request *request = session->first;
            session->first = request->next_reply;
            session->reserved -= request->reply_room;
            all->reserved -= request->reply_room;
            if (session->order.watched > 0)
                order_drop_oldest(&session->order);
            pool_give_back(&all->pool, request);
        }
        if (session->first == session->parked && session->parked != NULL) {
            send_call(session, session->parked);
            session->parked = NULL;
        }
    }
}
