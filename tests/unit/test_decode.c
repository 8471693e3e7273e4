// From a connection's bytes to calls, in both protocols.
#include "net/codec/codec.h"
#include "net/codec/frame.h"
#include "tests/unit/unit.h"

#define HELLO "\xdb\4\0\0dib\1"

// What became of an input: the codec's own replies, each call in <>, and "<end>" if it gave up.
struct transcript {
    struct codec codec;
    struct buffer out;
    bool ended;
};

static void note_field(struct buffer *out, const struct call *call, enum field field)
{
    char number[32];
    buffer_add(out, TEXT(" "));
    buffer_add(out, text_of(field_table[field].label));
    buffer_add(out, TEXT("="));
    if (field_table[field].type == TYPE_TEXT)
        buffer_add(out, call->texts[field]);
    else
        buffer_add(out, (struct text){number, sprintf(number, "%lu", call->numbers[field])});
}

static void note_call(struct buffer *out, const struct call *call)
{
    for (const enum field *field = call->command->arguments; *field != FIELD_NONE; field++)
        require(call->given & FIELD_BIT(*field));
    buffer_add(out, TEXT("<"));
    buffer_add(out, text_of(call->command->name));
    for (size_t i = 0; i < min_u64(call->name_count, LIMIT_NAMES_READ); i++) {
        const struct text parts[] = {TEXT(" "), call->names[i].space, TEXT(":"),
                                     call->names[i].spelling};
        for (size_t part = 0; part < COUNT_OF(parts); part++)
            buffer_add(out, parts[part]);
    }
    if (call->name_count > LIMIT_NAMES_READ)
        buffer_add(out, TEXT(" and more"));
    for (enum field field = FIELD_OWNER; field < FIELD_END; field++)
        if (call->given & FIELD_BIT(field))
            note_field(out, call, field);
    buffer_add(out, TEXT(">"));
}

// Decodes all that it can, and returns how many bytes that took. Sets how many more it needs.
static size_t decode_some(struct transcript *transcript, struct text available, size_t *need)
{
    static struct call call;
    char *copy = tight_copy(available);
    struct text input = {copy, available.length};
    for (*need = 1; *need <= input.length && !transcript->ended;) {
        size_t before = input.length;
        enum decoded decoded = codec_decode(&transcript->codec, &input, &call, &transcript->out);
        if (decoded == DECODED_NOTHING) {
            *need = transcript->codec.need;
            require(input.length == before && *need > before);
        } else if (decoded == DECODED_LAST_REPLY) {
            transcript->ended = true;
            buffer_add(&transcript->out, TEXT("<end>"));
        } else {
            require(input.length < before);
        }
        if (decoded == DECODED_CALL)
            note_call(&transcript->out, &call);
    }
    free(copy);
    return available.length - input.length;
}

// As a connection does, it tries again only when the codec's need is met.
static struct buffer decode_in_pieces(struct text input, size_t first, size_t others)
{
    struct transcript transcript = {0};
    size_t need = 1;
    for (size_t taken = 0, arrived = 0; arrived < input.length && !transcript.ended;) {
        arrived = min_u64(arrived + (arrived == 0 ? first : others), input.length);
        if (arrived - taken >= need)
            taken += decode_some(&transcript, (struct text){input.bytes + taken, arrived - taken},
                                 &need);
    }
    return transcript.out;
}

static void assert_split_changes_nothing(struct text input, size_t first, size_t others)
{
    struct buffer whole = decode_in_pieces(input, input.length, 0);
    struct buffer split = decode_in_pieces(input, first, others);
    assert_text_equal(buffer_text(&split), buffer_text(&whole));
    buffer_free(&whole);
    buffer_free(&split);
}

// The transcript must be `pattern`, in which each "..." stands for any bytes.
static void assert_decodes(struct text input, struct text pattern)
{
    struct buffer out = decode_in_pieces(input, input.length, 0);
    struct text rest = buffer_text(&out);
    for (bool anchored = true; pattern.length > 0; anchored = false) {
        const char *gap = memmem(pattern.bytes, pattern.length, "...", 3);
        size_t length = gap ? (size_t)(gap - pattern.bytes) : pattern.length;
        const char *found = memmem(rest.bytes, rest.length, pattern.bytes, length);
        if (!found || (anchored && found != rest.bytes))
            assert_text_equal(rest, pattern);
        require(found);
        rest = (struct text){found + length, rest.length - (found + length - rest.bytes)};
        length += gap ? 3 : 0;
        pattern = (struct text){pattern.bytes + length, pattern.length - length};
    }
    assert_text_equal(rest, TEXT(""));
    buffer_free(&out);
    assert_split_changes_nothing(input, 1, 1 + input.length / 100);
}

#define DECODES(input, pattern) assert_decodes(TEXT(input), TEXT(pattern))

static const char resp_calls[] =
    "*5\r\n$5\r\nclaim\r\n$1\r\nd\r\n$4\r\na\r\nb\r\n$3\r\nann\r\n$3\r\nwhy\r\n"
    "RELEASE d zoe ann ID 7\r\n"
    "*4\r\n$9\r\nAVAILABLE\r\n$1\r\nd\r\n$1\r\nx\r\n$0\r\n\r\n"
    "\r\n*0\r\n"
    "  nextid\t3 after 18446744073709551615\n";

// Octal escapes: a kind, three bytes of length, the body.
static const char binary_calls[] = HELLO "\1\30\0\0\3\3\0\0ann\1\1\0\0d\7\0\0\0\2\4\0\0a\r\nb"
                                         "\2\37\0\0\1\1\0\0d\2\3\0\0zoe\3\3\0\0ann"
                                         "\4\10\0\0\7\0\0\0\0\0\0\0"
                                         "\5\16\0\0\1\1\0\0d\2\1\0\0x\2\0\0\0"
                                         "\6\30\0\0\6\10\0\0\377\377\377\377\377\377\377\377"
                                         "\5\10\0\0\3\0\0\0\0\0\0\0";

static const char housekeeping[] = "HELLO 3 AUTH default x SETNAME y\r\nCLIENT SETINFO a b\r\n"
                                   "CONFIG GET append* [a\r\nCOMMAND DOCS claim x\r\nSELECT 0\r\n"
                                   "COMMAND INFO owner\r\nMULTI\r\nPING a\r\nEXEC\r\nECHO a\r\n";

TEST(both_protocols_give_the_same_calls)
{
#define CALLS                                                                                      \
    "<CLAIM d:a\r\nb owner=ann why=0><RELEASE d:zoe owner=ann id=7><AVAILABLE d:x d:>"             \
    "<NEXTID count=3 id=18446744073709551615>"
    DECODES(resp_calls, CALLS);
    DECODES(binary_calls, HELLO CALLS);
}

TEST(a_binary_namespace_applies_to_the_names_after_it)
{
    DECODES(HELLO "\5\31\0\0\1\1\0\0d\2\1\0\0x\1\1\0\0e\2\1\0\0y\2\1\0\0z",
            HELLO "<AVAILABLE d:x e:y e:z>");
}

TEST(a_wrong_resp_command_gets_an_error_and_the_connection_goes_on)
{
    DECODES("CLAIM d zoe\nSTATUS\n", "-ERR too few...usage: CLAIM ns...\r\n<STATUS>");
    DECODES("RELEASE d zoe ann ID\nSTATUS\n", "-ERR too few...\r\n<STATUS>");
    DECODES("CLAIM d zoe ann WHY WHY\nSTATUS\n", "-ERR ...repeated...\r\n<STATUS>");
    DECODES("OWNER d zoe ann\nSTATUS\n", "-ERR ...extra...\r\n<STATUS>");
    DECODES("NEXTID -1\nSTATUS\n", "-ERR a number...\r\n<STATUS>");
    DECODES("*1\r\n$5\r\nx\r\n+y\r\nSTATUS\n", "-ERR unknown command 'x??+y'...\r\n<STATUS>");
}

TEST(a_wrong_frame_gets_an_error_and_the_connection_goes_on)
{
#define GOES_ON(frame, why) DECODES(HELLO frame "\7\0\0\0", HELLO "\20..." why "...<STATUS>")
    GOES_ON("\0\0\0\0", "unknown opcode");
    GOES_ON("\377\1\0\0x", "unknown opcode");
    GOES_ON("\7\4\0\0\0\0\0\0", "no field with tag 0");
    GOES_ON("\7\4\0\0\377\0\0\0", "no field with tag 255");
    GOES_ON("\3\5\0\0\1\1\0\0d", "needs a field with tag 2");
    GOES_ON("\3\12\0\0\2\1\0\0x\1\1\0\0d", "namespace must come before");
    GOES_ON("\3\17\0\0\1\1\0\0d\2\1\0\0x\2\1\0\0y", "repeated");
    GOES_ON("\6\5\0\0\5\1\0\0\1", "8 bytes");
    GOES_ON("\3\5\0\0\1\2\0\0d", "past the end");
}

TEST(a_broken_or_oversized_request_ends_the_connection_without_waiting_for_its_body) // P8
{
#define BREAKS(input, why) DECODES(input, "-ERR Protocol error..." why "...\r\n<end>")
    BREAKS("*-1\r\n", "not a number");
    BREAKS("*18446744073709551617\r\n", "not a number");
    BREAKS("*1\r\n$\r\n", "not a number");
    BREAKS("*1\r\n:1\r\n", "bulk strings");
    BREAKS("*1\r\n$1\r\nab\r\n", "longer");
    BREAKS("*4097\r\n", "4096");
    BREAKS("*1\r\n$2097152\r\n", "2 MiB");
    BREAKS("CLAIM d \"mary ann\" x\r\n", "quotes");
    DECODES(HELLO "\1\0\0\40", HELLO "\20...at most...<end>");
    DECODES("\xdb\4\0\0dib\2\7\0\0\0", "\20...version 1...<end>");
}

static struct buffer repeat(const char *head, const char *part, size_t count, const char *tail)
{
    struct buffer input = {0};
    buffer_add(&input, text_of(head));
    while (count-- > 0)
        buffer_add(&input, text_of(part));
    buffer_add(&input, text_of(tail));
    return input;
}

TEST(too_many_names_words_or_inline_bytes_overrun_nothing) // P8
{
    struct {
        struct buffer input;
        const char *pattern;
    } cases[] = {
        {repeat("AVAILABLE d", " x", LIMIT_NAMES_READ - 1, " y\n"), "<AVAILABLE d:x...d:y>"},
        {repeat("AVAILABLE d", " x", 4094, "\n"), "<AVAILABLE d:x... and more>"},
        {repeat("AVAILABLE d", " x", 4095, "\n"), "-ERR...4096...<end>"},
        {repeat("", "x", 64 * KIB, ""), "-ERR...64 KiB...<end>"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_decodes(buffer_text(&cases[i].input), text_of(cases[i].pattern));
        buffer_free(&cases[i].input);
    }
}

TEST(a_web_page_cannot_send_commands)
{
    DECODES("POST / HTTP/1.1\r\nHost: x\r\n\r\nCLAIM d zoe ann\r\n", "<end>");
}

TEST(nothing_runs_between_multi_and_exec)
{
    DECODES("MULTI\nCLAIM d zoe ann\nEXEC\nSTATUS\n",
            "-ERR dibs has no MULTI...\r\n-ERR dibs has no MULTI...\r\n-ERR...\r\n<STATUS>");
}

static const struct text streams[] = {
    {resp_calls, sizeof resp_calls - 1},
    {binary_calls, sizeof binary_calls - 1},
    {housekeeping, sizeof housekeeping - 1},
};

TEST(any_split_of_the_input_gives_the_same_calls)
{
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        for (size_t first = 1; first < streams[i].length; first++)
            for (size_t others = 1; others < streams[i].length; others *= 3)
                assert_split_changes_nothing(streams[i], first, others);
}

static void mutate(struct buffer *input, uint64_t *random)
{
    static const char telling[] = "*$\r\n 0199-\1\2\3\4\5\6\7\377";
    size_t at = random_below(random, input->length);
    size_t from = random_below(random, input->length);
    if (one_in(random, 4))
        memmove(input->bytes + at, input->bytes + from, input->length - max_u64(at, from));
    else if (one_in(random, 2))
        input->bytes[at] = PICK(random, telling);
    else
        input->bytes[at] = (char)random_next(random);
}

TEST(mangled_input_does_no_harm_and_means_the_same_however_it_is_split)
{
    uint64_t random = 1;
    for (int round = 0; round < 30000; round++) {
        struct buffer input = {0};
        buffer_add(&input, PICK(&random, streams));
        for (uint64_t count = 1 + random_below(&random, 4); count > 0; count--)
            mutate(&input, &random);
        size_t first = 1 + random_below(&random, input.length);
        assert_split_changes_nothing(buffer_text(&input), first, 1 + random_below(&random, 9));
        buffer_free(&input);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_protocols_give_the_same_calls),
        cmocka_unit_test(a_binary_namespace_applies_to_the_names_after_it),
        cmocka_unit_test(a_wrong_resp_command_gets_an_error_and_the_connection_goes_on),
        cmocka_unit_test(a_wrong_frame_gets_an_error_and_the_connection_goes_on),
        cmocka_unit_test(
            a_broken_or_oversized_request_ends_the_connection_without_waiting_for_its_body),
        cmocka_unit_test(too_many_names_words_or_inline_bytes_overrun_nothing),
        cmocka_unit_test(a_web_page_cannot_send_commands),
        cmocka_unit_test(nothing_runs_between_multi_and_exec),
        cmocka_unit_test(any_split_of_the_input_gives_the_same_calls),
        cmocka_unit_test(mangled_input_does_no_harm_and_means_the_same_however_it_is_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
