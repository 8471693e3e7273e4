#include "core/bytes.h"
#include "net/codec/resp.h"

enum {
    DIGITS_MOST = 24, // three groups of eight
    LINE_MOST = 2 * DIGITS_MOST,
};

// Eight digits at once, by halving in the lanes of one word. The first is in the lowest byte.
static uint64_t eight_digits(uint64_t number)
{
    uint64_t fours = number / 10000 | number % 10000 << 32;
    uint64_t high = (fours * 10486 >> 20) & 0x0000007f0000007fU;
    uint64_t twos = high | (fours - high * 100) << 16;
    high = (twos * 103 >> 10) & 0x000f000f000f000fU;
    return high | (twos - high * 10) << 8;
}

// Every claim's reply holds a number, and printf would cost as much as the claim. It may write over
// up to seven bytes past the end that it returns.
static char *put_decimal(char *to, uint64_t number)
{
    const uint64_t group = 100000000;
    const uint64_t zeroes = 0x3030303030303030U;
    uint64_t groups[] = {number / group / group, number / group % group, number % group};
    size_t first = groups[0] > 0 ? 0 : groups[1] > 0 ? 1 : 2;
    uint64_t digits = eight_digits(groups[first]);
    unsigned leading = (unsigned)__builtin_ctzll(digits | UINT64_C(1) << 56) / 8;
    to = store_le64(to, (digits | zeroes) >> leading * 8) - leading;
    while (++first < COUNT_OF(groups))
        to = store_le64(to, eight_digits(groups[first]) | zeroes);
    return to;
}

static void add_line(struct buffer *out, struct text prefix, uint64_t number)
{
    char *to = put_decimal(text_copy(buffer_room(out, LINE_MOST), prefix), number);
    buffer_reach(out, text_copy(to, TEXT("\r\n")));
}

// As a string, since JavaScript loses integers past 2^53.
static void add_id(struct buffer *out, uint64_t id)
{
    char *start = buffer_room(out, LINE_MOST);
    size_t head = id < 1000000000 ? strlen("$9\r\n") : strlen("$10\r\n");
    char *end = put_decimal(start + head, id);
    size_t length = (size_t)(end - start) - head;
    *start++ = '$';
    if (length >= 10)
        *start++ = (char)('0' + length / 10);
    *start++ = (char)('0' + length % 10);
    text_copy(start, TEXT("\r\n"));
    buffer_reach(out, text_copy(end, TEXT("\r\n")));
}

void resp_error(struct buffer *out, const char *word, const char *message)
{
    const struct text parts[] = {TEXT("-"), text_of(word), TEXT(" "), text_of(message),
                                 TEXT("\r\n")};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        buffer_add(out, parts[i]);
}

void resp_bulk(struct buffer *out, struct text text)
{
    add_line(out, TEXT("$"), text.length);
    buffer_add(out, text);
    buffer_add(out, TEXT("\r\n"));
}

void resp_integer(struct buffer *out, int64_t number)
{
    add_line(out, number < 0 ? TEXT(":-") : TEXT(":"), (uint64_t)llabs(number));
}

void resp_nil(struct buffer *out, enum dialect dialect)
{
    buffer_add(out, dialect == DIALECT_RESP3 ? TEXT("_\r\n") : TEXT("$-1\r\n"));
}

void resp_array(struct buffer *out, size_t count)
{
    add_line(out, TEXT("*"), count);
}

void resp_map(struct buffer *out, enum dialect dialect, size_t pairs)
{
    if (dialect == DIALECT_RESP3)
        add_line(out, TEXT("%"), pairs);
    else
        resp_array(out, 2 * pairs);
}

static void add_record(struct buffer *out, const struct request *request)
{
    resp_map(out, request->dialect, request->state == NAME_RESERVED ? 5 : 4);
    resp_bulk(out, TEXT("name"));
    resp_bulk(out, request_shown_name(request));
    resp_bulk(out, TEXT("owner"));
    resp_bulk(out, request_owner(request));
    resp_bulk(out, TEXT("id"));
    add_id(out, request->id);
    resp_bulk(out, TEXT("state"));
    resp_bulk(out, text_of(name_state_word(request->state)));
    if (request->state == NAME_RESERVED) {
        resp_bulk(out, TEXT("expires-at"));
        resp_integer(out, (int64_t)request->expires_at_ms);
    }
}

static void add_each(struct buffer *out, const struct answer *answer)
{
    resp_array(out, answer->first->parts);
    for (unsigned i = 0; i < answer->first->parts; i++)
        if (answer->command->reply == REPLY_FLAGS)
            resp_integer(out, answer->parts[i]->status == STATUS_OK);
        else
            add_id(out, answer->parts[i]->id);
}

static void add_ids(struct buffer *out, const struct id_layout *layout,
                    const struct request *request)
{
    if (request_has(request, FIELD_COUNT))
        resp_array(out, request->count);
    uint64_t id = request->id;
    for (unsigned i = 0; i < request->count; i++, id = id_successor(layout, id))
        add_id(out, id);
}

static void add_refusal(struct buffer *out, const struct answer *answer)
{
    const struct request *request = answer->refused;
    if (request_has(request, FIELD_WHY))
        codec_error(request->dialect, out, STATUS_NO, "%u %s", answer->refused_index,
                    reason_word(request->reason));
    else
        resp_nil(out, request->dialect);
}

static void add_name_and_id(struct buffer *out, const struct request *request)
{
    resp_array(out, 2);
    resp_bulk(out, request_shown_name(request));
    add_id(out, request->id);
}

void resp_encode(const struct node *node, const struct answer *answer, struct buffer *out)
{
    const struct request *last = answer->last;
    enum reply_shape shape = answer->command->reply;
    if (shape == REPLY_FLAG)
        resp_integer(out, answer->refused == NULL);
    else if (answer->refused != NULL)
        add_refusal(out, answer);
    else if (shape == REPLY_ID)
        add_id(out, last->id);
    else if (shape == REPLY_FLAGS || shape == REPLY_ID_EACH)
        add_each(out, answer);
    else if (shape == REPLY_CHANGED)
        resp_integer(out, last->effect != EFFECT_NONE);
    else if (shape == REPLY_OWNER)
        resp_bulk(out, request_owner(last));
    else if (shape == REPLY_RECORD)
        add_record(out, last);
    else if (shape == REPLY_NAME_AND_ID)
        add_name_and_id(out, last);
    else
        add_ids(out, &node->charter->ids, last);
}
