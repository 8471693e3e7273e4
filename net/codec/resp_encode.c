#include "core/bytes.h"
#include "net/codec/report.h"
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
    resp_map(out, request->dialect, 4);
    resp_bulk(out, TEXT("name"));
    resp_bulk(out, request_shown_name(request));
    resp_bulk(out, TEXT("owner"));
    resp_bulk(out, request_owner(request));
    resp_bulk(out, TEXT("id"));
    add_id(out, request->id);
    resp_bulk(out, TEXT("state"));
    resp_bulk(out, text_of(name_state_word(request->state)));
}

static void add_flags(struct buffer *out, const struct request *first)
{
    resp_array(out, first->parts);
    const struct request *request = first;
    for (unsigned i = 0; i < first->parts; i++, request = request->next_reply)
        resp_integer(out, request->status == STATUS_OK);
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

static void add_refusal(struct buffer *out, const struct request *request)
{
    if (request_has(request, FIELD_WHY))
        codec_error(request->dialect, out, STATUS_NO, "0 %s", reason_word(request->reason));
    else
        resp_nil(out, request->dialect);
}

static void add_report(struct buffer *out, const struct node *node, struct request *first)
{
    char *report = report_as_json(node, first);
    resp_bulk(out, text_of(report));
    free(report);
}

void resp_encode(const struct node *node, const struct command *command, struct request *first,
                 struct buffer *out)
{
    if (command->reply == REPLY_FLAG)
        resp_integer(out, first->status == STATUS_OK);
    else if (command->reply == REPLY_FLAGS)
        add_flags(out, first);
    else if (command->reply == REPLY_REPORT)
        add_report(out, node, first);
    else if (first->status == STATUS_NO)
        add_refusal(out, first);
    else if (command->reply == REPLY_ID)
        add_id(out, first->id);
    else if (command->reply == REPLY_OWNER)
        resp_bulk(out, request_owner(first));
    else if (command->reply == REPLY_RECORD)
        add_record(out, first);
    else
        add_ids(out, &node->charter->ids, first);
}
