#include "bench/load/wire.h"

#include "net/codec/frame.h"

static char *put(char *start, struct text namespace, const struct query *query)
{
    char *to = start + FRAME_HEAD_SIZE;
    if (query->name.length > 0) {
        to = frame_put_text(to, FIELD_NAMESPACE, namespace);
        to = frame_put_text(to, FIELD_NAME, query->name);
    }
    if (query->owner.length > 0)
        to = frame_put_text(to, FIELD_OWNER, query->owner);
    if (query->count > 1)
        to = frame_put_number(to, FIELD_COUNT, query->count);
    return frame_close(start, query->op, to);
}

static bool read_field(struct item field, struct reply *reply)
{
    if (field.kind == FIELD_OWNER || field.kind == FIELD_MESSAGE)
        reply->text = field.body;
    if (field.kind != FIELD_ID && field.kind != FIELD_IDS)
        return true;
    if (field.body.length % sizeof(uint64_t) != 0)
        return false;
    for (size_t at = 0; at < field.body.length; at += sizeof(uint64_t))
        reply_add_id(reply, load_le64(field.body.bytes + at));
    return true;
}

static enum parse take(struct text *input, const struct query *query, struct reply *reply)
{
    (void)query;
    struct item frame;
    struct item field;
    if (!frame_take(input, &frame))
        return PARSE_SHORT;
    reply->status = (enum status)frame.kind;
    if (reply->status > STATUS_NO)
        reply->word = status_word(reply->status);
    while (frame.body.length > 0)
        if (!frame_take(&frame.body, &field) || !read_field(field, reply))
            return PARSE_BROKEN;
    return PARSE_DONE;
}

const struct wire wire_binary = {
    .name = "binary",
    .summary = "dibs's own protocol",
    .put_hello = frame_put_hello,
    .put = put,
    .take = take,
};
