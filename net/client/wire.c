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
SAME(DIBS_RESERVE, OP_RESERVE);
SAME(DIBS_CONFIRM, OP_CONFIRM);
SAME(DIBS_CANCEL, OP_CANCEL);
SAME(DIBS_MCLAIM, OP_MCLAIM);
SAME(DIBS_MRESERVE, OP_MRESERVE);
SAME(DIBS_MCONFIRM, OP_MCONFIRM);
SAME(DIBS_MCANCEL, OP_MCANCEL);
SAME(DIBS_MRELEASE, OP_MRELEASE);
SAME(DIBS_SWAP, OP_SWAP);
SAME(DIBS_TRANSFER, OP_TRANSFER);
SAME(DIBS_CLAIMSUFFIX, OP_CLAIMSUFFIX);
SAME(DIBS_NSCREATE, OP_NSCREATE);
SAME(DIBS_NSSET, OP_NSSET);
SAME(DIBS_NSLIST, OP_NSLIST);
SAME(DIBS_TOPCLIENTS, OP_TOPCLIENTS);
SAME(DIBS_RANGES, OP_RANGES);
SAME(DIBS_WHERE, OP_WHERE);
SAME(DIBS_SPLIT, OP_SPLIT);
SAME(DIBS_MERGE, OP_MERGE);
SAME(DIBS_MOVE, OP_MOVE);
SAME(DIBS_CANCELMOVE, OP_CANCELMOVE);
SAME(DIBS_REBALANCE, OP_REBALANCE);
SAME(DIBS_DEDICATE, OP_DEDICATE);
SAME(DIBS_BALANCER, OP_BALANCER);
SAME(DIBS_AUDIT, OP_AUDIT);
SAME(DIBS_JOBS, OP_JOBS);
SAME(DIBS_TOP, OP_TOP);
SAME(DIBS_QUARANTINE, OP_QUARANTINE);
SAME(DIBS_QUARANTINERANGE, OP_QUARANTINERANGE);
SAME(DIBS_INSPECT, OP_INSPECT);
SAME(DIBS_CHOOSE, OP_CHOOSE);
SAME(DIBS_LIFT, OP_LIFT);
SAME(DIBS_LIFTRANGE, OP_LIFTRANGE);
SAME(DIBS_IMPORT, OP_IMPORT);
SAME(DIBS_ERASE, OP_ERASE);
SAME(DIBS_CLOSE, OP_CLOSE);
SAME(DIBS_OPEN, OP_OPEN);
SAME(DIBS_EXPORT, OP_EXPORT);
SAME(DIBS_PURGE, OP_PURGE);
SAME(DIBS_BACKUP, OP_BACKUP);
SAME(DIBS_TOKENCREATE, OP_TOKENCREATE);
SAME(DIBS_TOKENLIST, OP_TOKENLIST);
SAME(DIBS_TOKENREVOKE, OP_TOKENREVOKE);
SAME(DIBS_OK, STATUS_OK);
SAME(DIBS_NO, STATUS_NO);
SAME(DIBS_ERR, STATUS_ERR);
SAME(DIBS_BADNAME, STATUS_BADNAME);
SAME(DIBS_NONAMESPACE, STATUS_NONAMESPACE);
SAME(DIBS_KEYREUSED, STATUS_KEYREUSED);
SAME(DIBS_TRYAGAIN, STATUS_TRYAGAIN);
SAME(DIBS_UNAVAILABLE, STATUS_UNAVAILABLE);
SAME(DIBS_RATELIMIT, STATUS_RATELIMIT);
SAME(DIBS_REASON_CLAIMED, REASON_CLAIMED);
SAME(DIBS_REASON_NOT_HOLDER, REASON_NOT_HOLDER);
SAME(DIBS_REASON_NOT_CLAIMED, REASON_NOT_CLAIMED);
SAME(DIBS_REASON_RESERVED, REASON_RESERVED);
SAME(DIBS_REASON_COOLING, REASON_COOLING);
SAME(DIBS_REASON_LOOK_ALIKE, REASON_LOOK_ALIKE);
SAME(DIBS_STATE_FREE, NAME_FREE);
SAME(DIBS_STATE_CLAIMED, NAME_CLAIMED);
SAME(DIBS_STATE_RESERVED, NAME_RESERVED);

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

static bool takes_namespace(const struct command *command)
{
    for (const enum field *field = command->arguments; *field != FIELD_NONE; field++)
        if (*field == FIELD_NAMESPACE)
            return true;
    return command->optional == FIELD_NAMESPACE || command->options & FIELD_BIT(FIELD_NAMESPACE);
}

static struct dibs_text given_or(struct dibs_text text, struct dibs_text otherwise)
{
    return text.bytes ? text : otherwise;
}

// A namespace holds for the names after it, so it is written only where it changes.
static void put_names(struct writer *writer, const struct dibs_request *request)
{
    struct dibs_text usual = given_or(request->ns, dibs_string(DIBS_DEFAULT_NAMESPACE));
    struct dibs_text current = {NULL, 0};
    if (request->name.bytes) {
        current = usual;
        put_text(writer, FIELD_NAMESPACE, current);
        put_text(writer, FIELD_NAME, request->name);
    }
    for (size_t i = 0; i < request->name_count; i++) {
        struct dibs_text ns = request->namespaces ? given_or(request->namespaces[i], usual) : usual;
        if (!current.bytes || ns.length != current.length ||
            memcmp(ns.bytes, current.bytes, ns.length) != 0)
            put_text(writer, FIELD_NAMESPACE, ns);
        current = ns;
        put_text(writer, FIELD_NAME, given_or(request->names[i], dibs_string("")));
    }
}

// Whatever is given is sent: the daemon is the judge of what a command takes.
static void put_fields(struct writer *writer, const struct command *command,
                       const struct dibs_request *request)
{
    put_number(writer, FIELD_AFTER, request->after, request->after || takes_after(command));
    if (request->name.bytes || request->name_count > 0)
        put_names(writer, request);
    else if (takes_namespace(command))
        put_text(writer, FIELD_NAMESPACE, request->ns);
    put_text(writer, FIELD_OWNER, request->owner);
    put_text(writer, FIELD_TO, request->to);
    put_text(writer, FIELD_CLIENT, request->client);
    put_text(writer, FIELD_KEY, request->key);
    put_text(writer, FIELD_SETTINGS, request->settings);
    put_text(writer, FIELD_FORCE, dibs_string(request->force ? "" : NULL));
    put_text(writer, FIELD_START, request->start);
    put_text(writer, FIELD_MODE, request->mode);
    put_text(writer, FIELD_PATH, request->folder);
    put_text(writer, FIELD_LABEL, request->label);
    put_number(writer, FIELD_UNTIL, request->until_ms, request->until_ms != 0);
    put_text(writer, FIELD_DRYRUN, dibs_string(request->dry_run ? "" : NULL));
    put_number(writer, FIELD_SHARD, request->shard, request->shard || command->op == OP_MOVE);
    put_number(writer, FIELD_RATE, request->rate, request->rate != 0);
    put_number(writer, FIELD_JOB, request->job, request->job != 0);
    put_number(writer, FIELD_TTL, request->ttl_ms, request->ttl_ms != 0);
    put_number(writer, FIELD_ID, request->id, request->id != 0);
    put_number(writer, FIELD_DIGITS, request->digits, request->digits != 0);
    put_number(writer, FIELD_COUNT, request->count, request->count != 0);
    for (size_t i = 0; i < request->field_count; i++) {
        const struct dibs_field *field = &request->fields[i];
        put_text(writer, field->tag, field->text);
        put_number(writer, field->tag, field->number, !field->text.bytes);
    }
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
    return request->name_count + (request->name.bytes != NULL);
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
    case FIELD_INDEX:
        reply->index = number_in(field.body);
        break;
    case FIELD_EXPIRES_AT:
        reply->expires_at = number_in(field.body);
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
    case FIELD_CHANGED:
        reply->changed = number_in(field.body) != 0;
        break;
    case FIELD_DIGEST:
        reply->digest = number_in(field.body);
        break;
    default: // from a newer daemon
        break;
    }
}

static bool is_whole(const struct dibs_reply *reply, enum reply_shape shape, size_t count)
{
    if (reply->status == DIBS_NO)
        return reply->reason != DIBS_REASON_NONE && reply->index < max_u64(count, 1);
    switch (shape) {
    case REPLY_ID:
        return reply->id != 0;
    case REPLY_CHANGED:
        return reply->digest != 0;
    case REPLY_FLAG:
        return true;
    case REPLY_OWNER:
        return reply->owner.bytes;
    case REPLY_RECORD:
        return reply->name.bytes && reply->owner.bytes && reply->id && reply->state &&
               (reply->state != DIBS_STATE_RESERVED || reply->expires_at);
    case REPLY_NAME_AND_ID:
        return reply->name.bytes && reply->id;
    case REPLY_FLAGS:
        return reply->flags && !reply->ids && reply->count == count;
    case REPLY_IDS:
    case REPLY_ID_EACH:
        return reply->ids && !reply->flags && reply->count == count;
    case REPLY_REPORT:
        return reply->json.bytes;
    }
    return false;
}

// Gives the error's wait, or 0.
static uint64_t describe(struct item frame, const char *word, struct fault *fault)
{
    struct text message = TEXT("no cause was given");
    uint64_t wait_ms = 0;
    for (struct item field; frame_take(&frame.body, &field);) {
        if (field.kind == FIELD_MESSAGE)
            message = field.body;
        if (field.kind == FIELD_WAIT)
            wait_ms = number_in(field.body);
    }
    // RATELIMIT's message starts with the wait, for the sake of RESP.
    const char *gap = memchr(message.bytes, ' ', message.length);
    if (frame.kind == STATUS_RATELIMIT && gap)
        message = (struct text){gap + 1, message.length - (size_t)(gap + 1 - message.bytes)};
    fault_describe(fault, "%s%s%.*s", word, *word ? " " : "", (int)message.length, message.bytes);
    return wait_ms;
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
        reply->wait_ms = describe(frame, "", message);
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
