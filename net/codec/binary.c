#include "net/codec/binary.h"

#include "core/hash.h"
#include "net/codec/frame.h"

#define REFUSE(reply, ...) (codec_error(DIALECT_BINARY, reply, STATUS_ERR, __VA_ARGS__), false)

enum {
    FIXED_FIELDS_MOST = 128 // ample for a reply's heads and numbers
};

enum decoded binary_greet(struct codec *codec, struct text *input, struct buffer *reply)
{
    codec->need = FRAME_HELLO_SIZE;
    if (input->length < FRAME_HELLO_SIZE)
        return DECODED_NOTHING;
    char hello[FRAME_HELLO_SIZE];
    frame_put_hello(hello);
    if (memcmp(input->bytes, hello, sizeof hello) != 0) {
        codec_error(DIALECT_BINARY, reply, STATUS_ERR,
                    "this server speaks version %d of the protocol, and got another hello",
                    FRAME_VERSION);
        return DECODED_LAST_REPLY;
    }
    *input = (struct text){input->bytes + sizeof hello, input->length - sizeof hello};
    codec->dialect = DIALECT_BINARY;
    buffer_add(reply, (struct text){hello, sizeof hello});
    return DECODED_REPLY;
}

static bool take_field(struct call *call, unsigned allowed, struct item field, struct buffer *reply)
{
    if (field.kind >= FIELD_END || !(allowed & FIELD_BIT(field.kind)))
        return REFUSE(reply, "%s takes no field with tag %u", call->command->name, field.kind);
    const struct field_info *info = &field_table[field.kind];
    bool repeats = field.kind == FIELD_NAME || field.kind == FIELD_NAMESPACE;
    if (call->given & FIELD_BIT(field.kind) && !(repeats && call->command->most_names > 1))
        return REFUSE(reply, "the field with tag %u (%s) is repeated", field.kind, info->label);
    if (field.kind == FIELD_NAME && !(call->given & FIELD_BIT(FIELD_NAMESPACE)))
        return REFUSE(reply, "a namespace must come before the first name");
    if (info->type == TYPE_TEXT) {
        call_set_text(call, field.kind, field.body);
        return true;
    }
    size_t size = info->type == TYPE_NUMBER ? sizeof(uint64_t) : 0;
    if (field.body.length != size)
        return REFUSE(reply, "the field with tag %u (%s) must be %zu bytes long", field.kind,
                      info->label, size);
    call_set_number(call, field.kind, size == 0 ? 0 : load_le64(field.body.bytes));
    return true;
}

static bool take_call(struct item frame, struct call *call, struct buffer *reply)
{
    const struct command *command = command_by_op(frame.kind);
    if (command == NULL)
        return REFUSE(reply, "unknown opcode %u", frame.kind);
    call_start(call, command);
    unsigned required = 0;
    for (const enum field *field = command->arguments; *field != FIELD_NONE; field++)
        required |= FIELD_BIT(*field);
    unsigned allowed =
        (required | FIELD_BIT(command->optional) | command->options) & ~FIELD_BIT(FIELD_NONE);

    for (struct item field; frame_take(&frame.body, &field);)
        if (!take_field(call, allowed, field, reply))
            return false;
    if (frame.body.length > 0)
        return REFUSE(reply, "a field runs past the end of its frame");
    if (required & ~call->given) {
        int missing = __builtin_ctz(required & ~call->given);
        return REFUSE(reply, "%s needs a field with tag %d (%s)", command->name, missing,
                      field_table[missing].label);
    }
    return true;
}

enum decoded binary_decode(struct codec *codec, struct text *input, struct call *call,
                           struct buffer *reply)
{
    codec->need = input->length < FRAME_HEAD_SIZE ? FRAME_HEAD_SIZE : frame_size(input->bytes);
    if (codec->need > LIMIT_REQUEST) {
        codec_error(DIALECT_BINARY, reply, STATUS_ERR, "a request is at most %d bytes",
                    LIMIT_REQUEST);
        return DECODED_LAST_REPLY;
    }
    struct item frame;
    if (!frame_take(input, &frame))
        return DECODED_NOTHING;
    return take_call(frame, call, reply) ? DECODED_CALL : DECODED_REPLY;
}

static char *put_flags(char *to, const struct answer *answer)
{
    to = frame_put_head(to, FIELD_FLAGS, answer->first->parts);
    for (unsigned i = 0; i < answer->first->parts; i++)
        *to++ = (char)(answer->parts[i]->status == STATUS_OK);
    return to;
}

static char *put_id_of_each(char *to, const struct answer *answer)
{
    to = frame_put_head(to, FIELD_IDS, answer->first->parts * sizeof(uint64_t));
    for (unsigned i = 0; i < answer->first->parts; i++)
        to = store_le64(to, answer->parts[i]->id);
    return to;
}

static char *put_ids(char *to, const struct id_layout *layout, const struct request *request)
{
    to = frame_put_head(to, FIELD_IDS, request->count * sizeof(uint64_t));
    uint64_t id = request->id;
    for (unsigned i = 0; i < request->count; i++, id = id_successor(layout, id))
        to = store_le64(to, id);
    return to;
}

static char *put_record(char *to, const struct request *request)
{
    to = frame_put_text(to, FIELD_NAME, request_shown_name(request));
    to = frame_put_text(to, FIELD_OWNER, request_owner(request));
    to = frame_put_number(to, FIELD_ID, request->id);
    to = frame_put_number(to, FIELD_STATE, request->state);
    return request->state == NAME_RESERVED
               ? frame_put_number(to, FIELD_EXPIRES_AT, request->expires_at_ms)
               : to;
}

static void add_text_reply(struct buffer *out, enum status status, enum field field,
                           struct text text)
{
    char *start = buffer_room(out, FIXED_FIELDS_MOST + text.length);
    buffer_reach(out,
                 frame_close(start, status, frame_put_text(start + FRAME_HEAD_SIZE, field, text)));
}

static char *put_refusal(char *to, const struct answer *answer)
{
    to = frame_put_number(to, FIELD_REASON, answer->refused->reason);
    return answer->command->most_names > 1
               ? frame_put_number(to, FIELD_INDEX, answer->refused_index)
               : to;
}

void binary_encode(const struct node *node, const struct answer *answer, struct buffer *out)
{
    const struct request *last = answer->last;
    enum reply_shape shape = answer->command->reply;
    char *start = buffer_room(out, FIXED_FIELDS_MOST + LIMIT_SPELLING + LIMIT_OWNER +
                                       (last->parts + last->count) * sizeof(uint64_t));
    char *to = start + FRAME_HEAD_SIZE;
    if (answer->refused != NULL)
        to = put_refusal(to, answer);
    else if (shape == REPLY_ID)
        to = frame_put_number(to, FIELD_ID, last->id);
    else if (shape == REPLY_OWNER)
        to = frame_put_text(to, FIELD_OWNER, request_owner(last));
    else if (shape == REPLY_RECORD)
        to = put_record(to, last);
    else if (shape == REPLY_FLAGS)
        to = put_flags(to, answer);
    else if (shape == REPLY_IDS)
        to = put_ids(to, &node->charter->ids, last);
    else if (shape == REPLY_ID_EACH)
        to = put_id_of_each(to, answer);
    else if (shape == REPLY_NAME_AND_ID)
        to = frame_put_number(frame_put_text(to, FIELD_NAME, request_shown_name(last)), FIELD_ID,
                              last->id);
    else if (shape == REPLY_CHANGED)
        to = frame_put_number(to, FIELD_CHANGED, last->effect != EFFECT_NONE);
    // So that a caller, who cannot fold, can tell which of its lines are one name.
    if (shape == REPLY_CHANGED)
        to = frame_put_number(to, FIELD_DIGEST,
                              hash_bytes(last->bytes, last->key_length, node->charter->seed + 2));
    buffer_reach(out, frame_close(start, answer->refused != NULL ? STATUS_NO : STATUS_OK, to));
}

void binary_json(struct buffer *out, struct text json)
{
    add_text_reply(out, STATUS_OK, FIELD_JSON, json);
}

void binary_add_wait(struct buffer *out, size_t start, uint64_t wait_ms)
{
    char *end = frame_put_number(buffer_room(out, FIXED_FIELDS_MOST), FIELD_WAIT, wait_ms);
    buffer_reach(out, frame_close(out->bytes + start, STATUS_RATELIMIT, end));
}

void binary_error(struct buffer *out, enum status status, const char *message)
{
    add_text_reply(out, status, FIELD_MESSAGE, text_of(message));
}
