#include "net/codec/binary.h"

#include "net/codec/frame.h"
#include "net/codec/report.h"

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

static char *put_flags(char *to, const struct request *first)
{
    to = frame_put_head(to, FIELD_FLAGS, first->parts);
    const struct request *request = first;
    for (unsigned i = 0; i < first->parts; i++, request = request->next_reply)
        *to++ = (char)(request->status == STATUS_OK);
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
    return frame_put_number(to, FIELD_STATE, request->state);
}

static void add_text_reply(struct buffer *out, enum status status, enum field field,
                           struct text text)
{
    char *start = buffer_room(out, FIXED_FIELDS_MOST + text.length);
    buffer_reach(out,
                 frame_close(start, status, frame_put_text(start + FRAME_HEAD_SIZE, field, text)));
}

void binary_encode(const struct node *node, const struct command *command, struct request *first,
                   struct buffer *out)
{
    if (command->reply == REPLY_REPORT) {
        char *report = report_as_json(node, first);
        add_text_reply(out, STATUS_OK, FIELD_JSON, text_of(report));
        free(report);
        return;
    }
    char *start = buffer_room(out, FIXED_FIELDS_MOST + LIMIT_SPELLING + LIMIT_OWNER + first->parts +
                                       first->count * sizeof(uint64_t));
    char *to = start + FRAME_HEAD_SIZE;
    enum status status = command->reply == REPLY_FLAGS ? STATUS_OK : first->status;
    if (status == STATUS_NO)
        to = frame_put_number(to, FIELD_REASON, first->reason);
    else if (command->reply == REPLY_ID)
        to = frame_put_number(to, FIELD_ID, first->id);
    else if (command->reply == REPLY_OWNER)
        to = frame_put_text(to, FIELD_OWNER, request_owner(first));
    else if (command->reply == REPLY_RECORD)
        to = put_record(to, first);
    else if (command->reply == REPLY_FLAGS)
        to = put_flags(to, first);
    else if (command->reply == REPLY_IDS)
        to = put_ids(to, &node->charter->ids, first);
    buffer_reach(out, frame_close(start, status, to));
}

void binary_error(struct buffer *out, enum status status, const char *message)
{
    add_text_reply(out, status, FIELD_MESSAGE, text_of(message));
}
