// RESP2, in dibs's commands and in the nearest ones of Redis and Valkey.
#include "bench/load/wire.h"

enum {
    DIGITS_SIZE = 20
};

static struct text decimal(uint64_t number, char digits[DIGITS_SIZE])
{
    size_t at = DIGITS_SIZE;
    do
        digits[--at] = (char)('0' + number % 10);
    while ((number /= 10) > 0);
    return (struct text){digits + at, DIGITS_SIZE - at};
}

static inline char *put_head(char *to, char type, size_t length)
{
    *to++ = type;
    if (length >= 100) {
        char digits[DIGITS_SIZE];
        to = text_copy(to, decimal(length, digits));
    } else {
        if (length >= 10)
            *to++ = (char)('0' + length / 10);
        *to++ = (char)('0' + length % 10);
    }
    return text_copy(to, TEXT("\r\n"));
}

static inline char *put_bulk(char *to, struct text text)
{
    return text_copy(text_copy(put_head(to, '$', text.length), text), TEXT("\r\n"));
}

static char *put_number(char *to, uint64_t number)
{
    char digits[DIGITS_SIZE];
    return put_bulk(to, decimal(number, digits));
}

static char *put_dibs(char *to, struct text namespace, const struct query *query)
{
    bool named = query->name.length > 0;
    bool owned = query->owner.length > 0;
    bool counted = query->count > 1;
    to = put_head(to, '*', 1U + 2U * named + owned + counted);
    to = put_bulk(to, text_of(command_by_op(query->op)->name));
    if (named)
        to = put_bulk(put_bulk(to, namespace), query->name);
    if (owned)
        to = put_bulk(to, query->owner);
    return counted ? put_number(to, query->count) : to;
}

// NAMESPACE:NAME
static char *put_key(char *to, struct text namespace, struct text name)
{
    to = put_head(to, '$', namespace.length + 1 + name.length);
    to = text_copy(text_copy(to, namespace), TEXT(":"));
    return text_copy(text_copy(to, name), TEXT("\r\n"));
}

static char *put_redis(char *to, struct text namespace, const struct query *query)
{
    if (query->op == OP_CLAIM) {
        to = put_key(text_copy(to, TEXT("*4\r\n$3\r\nSET\r\n")), namespace, query->name);
        return put_bulk(put_bulk(to, query->owner), TEXT("NX"));
    }
    if (query->op == OP_OWNER)
        return put_key(text_copy(to, TEXT("*2\r\n$3\r\nGET\r\n")), namespace, query->name);
    // The counter's key has the empty name, which no claim has.
    if (query->count == 1)
        return put_key(text_copy(to, TEXT("*2\r\n$4\r\nINCR\r\n")), namespace, TEXT(""));
    to = put_key(text_copy(to, TEXT("*3\r\n$6\r\nINCRBY\r\n")), namespace, TEXT(""));
    return put_number(to, query->count);
}

// A type byte and its line; of a bulk string, the bytes themselves. Nil has RESP3's type, '_'.
struct value {
    char type;
    struct text text;
};

static inline enum parse take_value(struct text *input, struct value *value)
{
    size_t end = 1;
    while (end < input->length && input->bytes[end] != '\r')
        end++;
    *value = (struct value){0};
    if (end + 2 > input->length)
        return PARSE_SHORT;
    *value = (struct value){input->bytes[0], {input->bytes + 1, end - 1}};
    if (value->type == '$' && text_equal(value->text, TEXT("-1"))) {
        value->type = '_';
    } else if (value->type == '$') {
        uint64_t length = 0;
        if (!text_to_number(value->text, &length) || length > WIRE_MESSAGE_SIZE)
            return PARSE_BROKEN;
        value->text = (struct text){input->bytes + end + 2, length};
        end += 2 + length;
        if (end + 2 > input->length)
            return PARSE_SHORT;
    }
    if (memcmp(input->bytes + end, "\r\n", 2) != 0)
        return PARSE_BROKEN;
    *input = (struct text){input->bytes + end + 2, input->length - end - 2};
    return PARSE_DONE;
}

// Reads the replies that both sets of commands share: an error, nil and an owner.
static bool read_common(struct value value, const struct query *query, struct reply *reply)
{
    reply->text = value.text;
    if (value.type == '-')
        reply->status = STATUS_ERR;
    if (value.type == '_')
        reply->status = STATUS_NO;
    return reply->status != STATUS_OK || (value.type == '$' && query->op == OP_OWNER);
}

static enum parse read_id(struct value value, struct reply *reply)
{
    uint64_t id = 0;
    if (value.type != '$' || !text_to_number(value.text, &id))
        return PARSE_BROKEN;
    reply_add_id(reply, id);
    return PARSE_DONE;
}

static enum parse take_dibs(struct text *input, const struct query *query, struct reply *reply)
{
    struct value value;
    enum parse parse = take_value(input, &value);
    if (parse != PARSE_DONE || read_common(value, query, reply))
        return parse;
    if (value.type != '*')
        return read_id(value, reply);
    uint64_t count = 0;
    if (!text_to_number(value.text, &count))
        return PARSE_BROKEN;
    while (parse == PARSE_DONE && reply->ids < count) {
        parse = take_value(input, &value);
        if (parse == PARSE_DONE)
            parse = read_id(value, reply);
    }
    return parse;
}

static enum parse take_redis(struct text *input, const struct query *query, struct reply *reply)
{
    struct value value;
    enum parse parse = take_value(input, &value);
    if (parse != PARSE_DONE || read_common(value, query, reply))
        return parse;
    if (query->op == OP_CLAIM)
        return value.type == '+' ? PARSE_DONE : PARSE_BROKEN;
    if (value.type != ':' || !text_to_number(value.text, &reply->last_id))
        return PARSE_BROKEN;
    reply->ids = min_u64(query->count, reply->last_id);
    reply->first_id = reply->last_id - reply->ids + 1;
    return PARSE_DONE;
}

const struct wire wire_resp = {
    .name = "resp",
    .summary = "dibs's commands over RESP",
    .put = put_dibs,
    .take = take_dibs,
};

const struct wire wire_redis = {
    .name = "redis",
    .summary = "SET NX, GET and INCR, for Redis or Valkey",
    .put = put_redis,
    .take = take_redis,
};
