#include "net/session.h"

// The op of a request that only keeps the place of a reply which is already in its bytes.
enum {
    OP_LITERAL = 0
};

void session_add(struct session *session, struct request *request, size_t bytes, size_t reply_room)
{
    pool_take(&session->all->pool, request, bytes);
    request->origin = &session->origin;
    request->dialect = (uint8_t)session->codec.dialect;
    request->reply_room = (uint32_t)(sizeof *request + bytes + reply_room);
    session->reserved += request->reply_room;
    session->all->reserved += request->reply_room;
    if (session->first == NULL)
        session->first = request;
    else
        session->last->next_reply = request;
    session->last = request;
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
        session_add(session, request, piece.length, piece.length);
    }
    reply->length = 0;
}

void session_take(struct session *session, struct text *input, size_t room)
{
    struct sessions *all = session->all;
    size_t limit = session->reserved + room;
    while (input->length > 0 && !session->ended && session->reserved < limit) {
        enum decoded decoded = codec_decode(&session->codec, input, &all->call, &all->reply);
        if (decoded == DECODED_NOTHING)
            return;
        session->codec.need = 0;
        session->ended = decoded == DECODED_LAST_REPLY;
        if (decoded == DECODED_CALL)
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
        for (unsigned parts = first->parts; parts > 0; parts--) {
            struct request *request = session->first;
            session->first = request->next_reply;
            session->reserved -= request->reply_room;
            all->reserved -= request->reply_room;
            pool_give_back(&all->pool, request);
        }
    }
}
