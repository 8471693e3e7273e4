#include "net/client/wire.h"

#include "core/limits.h"

// The public header stands alone, so it repeats these numbers.
#define SAME(public, own) _Static_assert((int)(public) == (int)(own), #public " is " #own)
SAME(DIBS_CLAIM, OP_CLAIM);
SAME(DIBS_RELEASE, OP_RELEASE);
SAME(DIBS_OWNER, OP_OWNER);
SAME(DIBS_LOOKUP, OP_LOOKUP);
SAME(DIBS_AVAILABLE, OP_AVAILABLE);
SAME(DIBS_NEXTID, OP_NEXTID);
SAME(DIBS_STATUS, OP_STATUS);
SAME(DIBS_ACCEPTCLOCK, OP_ACCEPTCLOCK);
SAME(DIBS_OK, STATUS_OK);
SAME(DIBS_NO, STATUS_NO);
SAME(DIBS_ERR, STATUS_ERR);
SAME(DIBS_BADNAME, STATUS_BADNAME);
SAME(DIBS_NONAMESPACE, STATUS_NONAMESPACE);
SAME(DIBS_TRYAGAIN, STATUS_TRYAGAIN);
SAME(DIBS_UNAVAILABLE, STATUS_UNAVAILABLE);
SAME(DIBS_REASON_CLAIMED, REASON_CLAIMED);
SAME(DIBS_REASON_NOT_HOLDER, REASON_NOT_HOLDER);
SAME(DIBS_REASON_NOT_CLAIMED, REASON_NOT_CLAIMED);
SAME(DIBS_STATE_FREE, NAME_FREE);
SAME(DIBS_STATE_CLAIMED, NAME_CLAIMED);

enum {
    LAST_ERROR = 47,
};

// Measures a frame when it has nowhere to write, so that size and bytes come from one list.
struct writer {
    char *to;
    size_t size;
};

static inline void put_text(struct writer *writer, enum field field, struct dibs_text text)
{
    if (!text.bytes)
        return;
    if (writer->to)
        frame_put_text(writer->to + writer->size, field, (struct text){text.bytes, text.length});
    writer->size += FRAME_HEAD_SIZE + min_u64(text.length, LIMIT_REQUEST);
}

static inline void put_number(struct writer *writer, enum field field, uint64_t number, bool given)
{
    if (!given)
        return;
    if (writer->to)
        frame_put_number(writer->to + writer->size, field, number);
    writer->size += FRAME_HEAD_SIZE + sizeof number;
}

static bool takes_after(const struct command *command)
{
    return command->options & FIELD_BIT(FIELD_AFTER);
}

// Whatever is given is sent: the daemon is the judge of what a command takes.
static void put_fields(struct writer *writer, const struct command *command,
                       const struct dibs_request *request)
{
    put_number(writer, FIELD_AFTER, request->after, request->after || takes_after(command));
    if (command->most_names > 0)
        put_text(writer, FIELD_NAMESPACE,
                 request->ns.bytes ? request->ns : dibs_string(DIBS_DEFAULT_NAMESPACE));
    put_text(writer, FIELD_NAME, request->name);
    for (size_t i = 0; i < request->name_count; i++)
        put_text(writer, FIELD_NAME, request->names[i].bytes ? request->names[i] : dibs_string(""));
    put_text(writer, FIELD_OWNER, request->owner);
    put_number(writer, FIELD_ID, request->id, request->id != 0);
    put_number(writer, FIELD_COUNT, request->count, request->count != 0);
}

size_t wire_request_size(const struct command *command, const struct dibs_request *request)
{
    struct writer writer = {NULL, FRAME_HEAD_SIZE};
    put_fields(&writer, command, request);
    return writer.size;
}

void wire_put_request(char *to, const struct command *command, const struct dibs_request *request)
{
    struct writer writer = {to, FRAME_HEAD_SIZE};
    put_fields(&writer, command, request);
    frame_close(to, command->op, to + writer.size);
}

void wire_raise_after(char *frame, const struct command *command, uint64_t id)
{
    if (!takes_after(command))
        return;
    char *after = frame + FRAME_HEAD_SIZE + FRAME_HEAD_SIZE; // it is the first field
    store_le64(after, max_u64(load_le64(after), id));
}

size_t wire_reply_count(const struct command *command, const struct dibs_request *request)
{
    if (command->reply == REPLY_IDS)
        return max_u64(request->count, 1);
    if (command->reply == REPLY_FLAGS)
        return request->name_count + (request->name.bytes != NULL);
    return 0;
}

// A number of another size reads as 0, which no required number is.
static uint64_t number_in(struct text body)
{
    return body.length == sizeof(uint64_t) ? load_le64(body.bytes) : 0;
}

static void read_field(struct item field, struct dibs_reply *reply)
{
    struct dibs_text text = {field.body.bytes, field.body.length};
    switch (field.kind) {
    case FIELD_ID:
        reply->id = number_in(field.body);
        break;
    case FIELD_NAME:
        reply->name = text;
        break;
    case FIELD_OWNER:
        reply->owner = text;
        break;
    case FIELD_REASON:
        reply->reason = (enum dibs_reason)number_in(field.body);
        break;
    case FIELD_STATE:
        reply->state = (enum dibs_state)number_in(field.body);
        break;
    case FIELD_FLAGS:
        reply->flags = (const unsigned char *)text.bytes;
        reply->count = text.length;
        break;
    case FIELD_IDS:
        reply->ids = text.bytes;
        reply->count = text.length / sizeof(uint64_t);
        reply->id = reply->count > 0 ? load_le64(text.bytes) : 0;
        break;
    case FIELD_JSON:
        reply->json = text;
        break;
    default: // from a newer daemon
        break;
    }
}

static bool is_whole(const struct dibs_reply *reply, enum reply_shape shape, size_t count)
{
    if (reply->status == DIBS_NO)
        return reply->reason != DIBS_REASON_NONE;
    switch (shape) {
    case REPLY_ID:
        return reply->id != 0;
    case REPLY_FLAG:
        return true;
    case REPLY_OWNER:
        return reply->owner.bytes;
    case REPLY_RECORD:
        return reply->name.bytes && reply->owner.bytes && reply->id && reply->state;
    case REPLY_FLAGS:
        return reply->flags && !reply->ids && reply->count == count;
    case REPLY_IDS:
        return reply->ids && !reply->flags && reply->count == count;
    case REPLY_REPORT:
        return reply->json.bytes;
    }
    return false;
}

static void describe(struct item frame, const char *word, struct fault *fault)
{
    struct text message = TEXT("no cause was given");
    for (struct item field; frame_take(&frame.body, &field);)
        if (field.kind == FIELD_MESSAGE)
            message = field.body;
    fault_describe(fault, "%s%s%.*s", word, *word ? " " : "", (int)message.length, message.bytes);
}

void wire_describe_error(struct item frame, struct fault *fault)
{
    describe(frame, status_word((enum status)frame.kind), fault);
}

bool wire_read_reply(struct item frame, const struct command *command, size_t count,
                     struct dibs_reply *reply, struct fault *message)
{
    *reply = (struct dibs_reply){.status = (enum dibs_status)frame.kind, .message = ""};
    if (frame.kind > STATUS_NO) {
        describe(frame, "", message);
        reply->message = message->text;
        return frame.kind >= STATUS_ERR && frame.kind <= LAST_ERROR;
    }
    for (struct item field; frame_take(&frame.body, &field);)
        read_field(field, reply);
    return frame.body.length == 0 && is_whole(reply, command->reply, count);
}

uint64_t dibs_reply_id(const struct dibs_reply *reply, size_t index)
{
    return load_le64((const char *)reply->ids + index * sizeof(uint64_t));
}

const char *dibs_status_word(enum dibs_status status)
{
    if (status == DIBS_NO)
        return "NO";
    return status == DIBS_FULL ? "FULL" : status_word((enum status)status);
}

const char *dibs_reason_word(enum dibs_reason reason)
{
    return reason_word((enum reason)reason);
}

const char *dibs_state_word(enum dibs_state state)
{
    return name_state_word((enum name_state)state);
}
