#include "core/bytes.h"
#include "net/codec/resp.h"

enum {
    WORDS_MOST = 4096,
    LENGTH_DIGITS_MOST = 10,
    INLINE_MOST = 64 * 1024,
};

enum scan {
    SCAN_WHOLE,
    SCAN_SHORT,
    SCAN_BROKEN,
};

struct scanner {
    const char *start;
    const char *at;
    const char *end;
    size_t need;         // when it is short
    const char *problem; // when it is broken; NULL for no reply at all
    size_t count;
    struct text *words;
};

static enum scan broken(struct scanner *scanner, const char *problem)
{
    scanner->problem = problem;
    return SCAN_BROKEN;
}

static bool is_line_end(const char *at)
{
    return load_le16(at) == ('\r' | '\n' << 8);
}

// Reads a line such as "$17\r\n".
static inline enum scan scan_length(struct scanner *scanner, char type, size_t *length)
{
    const char *at = scanner->at;
    if (at == scanner->end)
        return SCAN_SHORT;
    if (*at++ != type)
        return broken(scanner, "a command is an array of bulk strings");
    const char *digits = at;
    size_t number = 0;
    for (; at < scanner->end && *at >= '0' && *at <= '9' && at - digits < LENGTH_DIGITS_MOST; at++)
        number = number * 10 + (size_t)(*at - '0');
    if (at == scanner->end || (*at == '\r' && at + 1 == scanner->end))
        return SCAN_SHORT;
    if (*at != '\r' || at[1] != '\n' || at == digits)
        return broken(scanner, "a length is not a number in range");
    scanner->at = at + 2;
    *length = number;
    return SCAN_WHOLE;
}

static enum scan scan_array(struct scanner *scanner)
{
    enum scan scan = scan_length(scanner, '*', &scanner->count);
    if (scan != SCAN_WHOLE)
        return scan;
    if (scanner->count > WORDS_MOST)
        return broken(scanner, "a command has at most 4096 words");
    for (size_t i = 0; i < scanner->count; i++) {
        size_t length;
        if ((scan = scan_length(scanner, '$', &length)) != SCAN_WHOLE)
            return scan;
        size_t reach = (size_t)(scanner->at - scanner->start) + length + 2;
        if (reach > LIMIT_REQUEST)
            return broken(scanner, "a request is at most 2 MiB");
        if (reach > (size_t)(scanner->end - scanner->start)) {
            scanner->need = reach;
            return SCAN_SHORT;
        }
        if (!is_line_end(scanner->at + length))
            return broken(scanner, "a bulk string is longer than its stated length");
        scanner->words[i] = (struct text){scanner->at, length};
        scanner->at += length + 2;
    }
    return SCAN_WHOLE;
}

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

// A web page can make a browser send HTTP or TLS here, with lines of its choosing further on. So
// the first line that looks like either ends the connection.
static enum scan scan_inline(struct scanner *scanner)
{
    size_t available = min_u64((size_t)(scanner->end - scanner->at), INLINE_MOST);
    const char *line_end = memchr(scanner->at, '\n', available);
    if (line_end == NULL)
        return available < INLINE_MOST ? SCAN_SHORT
                                       : broken(scanner, "an inline command is at most 64 KiB");
    if (memmem(scanner->at, (size_t)(line_end - scanner->at), " HTTP/", strlen(" HTTP/")) != NULL)
        return broken(scanner, NULL);
    scanner->count = 0;
    for (const char *at = scanner->at; at < line_end; at++) {
        if (is_blank(*at))
            continue;
        bool starts_word = at == scanner->at || is_blank(at[-1]);
        if ((unsigned char)*at < ' ' || (starts_word && (*at == '"' || *at == '\'')))
            return broken(scanner, "an inline command is plain words, with no quotes or controls");
        if (starts_word && scanner->count == WORDS_MOST)
            return broken(scanner, "a command has at most 4096 words");
        if (starts_word)
            scanner->words[scanner->count++] = (struct text){at, 0};
        scanner->words[scanner->count - 1].length++;
    }
    scanner->at = line_end + 1;
    return SCAN_WHOLE;
}

// The words of a command that are still to be bound to its fields.
struct binder {
    const struct text *word;
    const struct text *end;
    struct call *call;
    const char *problem;
};

static inline bool bind_field(struct binder *binder, enum field field)
{
    enum field_type type = field_table[field].type;
    uint64_t number = 0;
    if (type != TYPE_SWITCH && binder->word == binder->end) {
        binder->problem = "too few arguments";
        return false;
    }
    if (type == TYPE_NUMBER && !text_to_number(*binder->word++, &number)) {
        binder->problem = "a number is not a whole one from 0 to 2^64 - 1";
        return false;
    }
    if (type == TYPE_TEXT)
        call_set_text(binder->call, field, *binder->word++);
    else
        call_set_number(binder->call, field, number);
    return true;
}

static enum field option_named(const struct command *command, struct text word)
{
    for (unsigned field = 1; field < FIELD_END; field++)
        if (command->options & FIELD_BIT(field) && text_is_word(word, field_table[field].keyword))
            return field;
    return FIELD_NONE;
}

static bool bind_counted_names(struct binder *binder)
{
    uint64_t count;
    binder->problem = "n is not the number of the pairs of ns and name that follow it";
    if (binder->word == binder->end || !text_to_number(*binder->word++, &count) ||
        count > (size_t)(binder->end - binder->word) / 2)
        return false;
    for (; count > 0; count--) {
        call_set_text(binder->call, FIELD_NAMESPACE, *binder->word++);
        call_set_text(binder->call, FIELD_NAME, *binder->word++);
    }
    return true;
}

static bool bind_arguments(struct binder *binder)
{
    const struct command *command = binder->call->command;
    for (const enum field *field = command->arguments; *field != FIELD_NONE; field++) {
        if (command->name_list == NAMES_COUNTED && *field == FIELD_NAMESPACE)
            return bind_counted_names(binder);
        if (!bind_field(binder, *field))
            return false;
    }
    while (command->name_list == NAMES_TRAILING && binder->word < binder->end)
        call_set_text(binder->call, FIELD_NAME, *binder->word++);
    return true;
}

static bool bind_call(struct binder *binder)
{
    const struct command *command = binder->call->command;
    if (!bind_arguments(binder))
        return false;
    if (command->optional != FIELD_NONE && binder->word < binder->end &&
        option_named(command, *binder->word) == FIELD_NONE &&
        !bind_field(binder, command->optional))
        return false;
    while (binder->word < binder->end) {
        enum field field = option_named(command, *binder->word++);
        binder->problem = "an argument is extra, unknown or repeated";
        if (field == FIELD_NONE || binder->call->given & FIELD_BIT(field) ||
            !bind_field(binder, field))
            return false;
    }
    return true;
}

enum decoded resp_decode(struct codec *codec, struct text *input, struct call *call,
                         struct buffer *reply)
{
    struct text words[WORDS_MOST];
    struct scanner scanner = {
        input->bytes, input->bytes, input->bytes + input->length, input->length + 1, NULL, 0,
        words};
    enum scan scan = input->bytes[0] == '*' ? scan_array(&scanner) : scan_inline(&scanner);
    if (scan == SCAN_SHORT) {
        codec->need = scanner.need;
        return DECODED_NOTHING;
    }
    if (scan == SCAN_BROKEN) {
        if (scanner.problem != NULL)
            codec_error(codec->dialect, reply, STATUS_ERR, "Protocol error: %s", scanner.problem);
        return DECODED_LAST_REPLY;
    }
    *input = (struct text){scanner.at, (size_t)(scanner.end - scanner.at)};
    if (scanner.count == 0)
        return DECODED_REPLY;

    const struct command *command = command_by_name(words[0]);
    if (command == NULL || codec->in_multi)
        return resp_housekeep(codec, words, scanner.count, reply);
    call_start(call, command);
    struct binder binder = {words + 1, words + scanner.count, call, NULL};
    if (bind_call(&binder))
        return DECODED_CALL;
    char usage[COMMAND_USAGE_SIZE];
    codec_error(codec->dialect, reply, STATUS_ERR, "%s; usage: %s", binder.problem,
                command_usage(command, usage));
    return DECODED_REPLY;
}
