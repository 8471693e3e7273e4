#include "tools/dibs/output.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/utf8.h>

enum {
    KEY_SIZE = 64,
};

// Takes a character off the text, and gives it with its bytes. It is negative if they are invalid.
static UChar32 take_character(struct text *text, struct text *bytes)
{
    int32_t length = 0;
    UChar32 c;
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wsign-conversion" // inside ICU's macro
    U8_NEXT((const uint8_t *)text->bytes, length, (int32_t)min_u64(text->length, U8_MAX_LENGTH), c);
#pragma GCC diagnostic pop
    *bytes = (struct text){text->bytes, (size_t)length};
    *text = (struct text){text->bytes + length, text->length - bytes->length};
    return c;
}

bool output_is_utf8(struct text text)
{
    for (struct text bytes; text.length > 0;)
        if (take_character(&text, &bytes) < 0)
            return false;
    return true;
}

void output_text(FILE *to, struct text text)
{
    const uint32_t unsafe = U_GC_CC_MASK | U_GC_CF_MASK | U_GC_ZL_MASK | U_GC_ZP_MASK;
    for (struct text bytes; text.length > 0;) {
        UChar32 c = take_character(&text, &bytes);
        if (c == '\\')
            (void)fputs("\\\\", to);
        else if (c >= 0 && !(U_GET_GC_MASK(c) & unsafe))
            (void)fwrite(bytes.bytes, 1, bytes.length, to);
        else if (c > 0x7f)
            (void)fprintf(to, "\\u{%04x}", (unsigned)c);
        else
            for (size_t i = 0; i < bytes.length; i++)
                (void)fprintf(to, "\\x%02x", (unsigned char)bytes.bytes[i]);
    }
}

static size_t columns_of(UChar32 c)
{
    if (U_GET_GC_MASK(c) & (U_GC_MN_MASK | U_GC_ME_MASK))
        return 0;
    int32_t width = u_getIntPropertyValue(c, UCHAR_EAST_ASIAN_WIDTH);
    return width == U_EA_WIDE || width == U_EA_FULLWIDTH ? 2 : 1;
}

size_t output_take_columns(struct text *text, size_t columns)
{
    size_t filled = 0;
    for (struct text rest = *text, bytes; rest.length > 0; *text = rest) {
        size_t more = columns_of(take_character(&rest, &bytes));
        if (more > columns - filled)
            break;
        filled += more;
    }
    return filled;
}

void *output_must(void *allocation)
{
    if (!allocation) {
        output_complain("out of memory");
        exit(EXIT_UNKNOWN);
    }
    return allocation;
}

json_t *output_json_text(struct text text)
{
    const struct text replacement = TEXT("\uFFFD");
    char *valid = output_must(malloc(text.length * replacement.length + 1));
    char *end = valid;
    for (struct text bytes; text.length > 0;) {
        bool invalid = take_character(&text, &bytes) < 0;
        end = text_copy(end, invalid ? replacement : bytes);
    }
    json_t *string = output_must(json_stringn(valid, (size_t)(end - valid)));
    free(valid);
    return string;
}

void output_set_text(json_t *object, const char *key, struct text text)
{
    json_object_set_new(object, key, output_json_text(text));
    if (output_is_utf8(text))
        return;
    char hex_key[KEY_SIZE];
    (void)snprintf(hex_key, sizeof hex_key, "%s_hex", key);
    char *hex = output_must(malloc(2 * text.length + 1));
    for (size_t i = 0; i < text.length; i++)
        (void)snprintf(hex + 2 * i, 3, "%02x", (unsigned char)text.bytes[i]);
    json_object_set_new(object, hex_key, json_stringn(hex, 2 * text.length));
    free(hex);
}

bool output_from_hex(struct text hex, char *room, size_t size, struct text *text)
{
    if (hex.length % 2 != 0 || hex.length / 2 > size)
        return false;
    for (size_t i = 0; i < hex.length / 2; i++) {
        char pair[] = {hex.bytes[2 * i], hex.bytes[2 * i + 1], '\0'};
        if (!isxdigit((unsigned char)pair[0]) || !isxdigit((unsigned char)pair[1]))
            return false;
        room[i] = (char)strtoul(pair, NULL, 16);
    }
    *text = (struct text){room, hex.length / 2};
    return true;
}

json_t *output_json_id(uint64_t id)
{
    return output_must(json_sprintf("%" PRIu64, id));
}

// All in ASCII, since JSON may hold C1 controls and bidirectional overrides as they are.
void output_json_to(FILE *to, json_t *object)
{
    json_dumpf(output_must(object), to, JSON_ENSURE_ASCII);
    (void)fputc('\n', to);
    json_decref(object);
}

void output_json(json_t *object)
{
    output_json_to(stdout, object);
}

const char *output_refusal(enum dibs_reason reason)
{
    switch (reason) {
    case DIBS_REASON_CLAIMED:
        return "is claimed by another owner";
    case DIBS_REASON_NOT_HOLDER:
        return "is not held by that owner";
    case DIBS_REASON_NOT_CLAIMED:
        return "is not claimed";
    case DIBS_REASON_RESERVED:
        return "is reserved by another owner";
    case DIBS_REASON_COOLING:
        return "was released lately, and is kept for its last holder";
    case DIBS_REASON_LOOK_ALIKE:
        return "looks like another owner's name";
    case DIBS_REASON_NONE:
        break;
    }
    return "is refused";
}

void output_complain(const char *message)
{
    (void)fputs("dibs: ", stderr);
    output_text(stderr, text_of(message));
    (void)fputc('\n', stderr);
}

enum exit_code output_exit_code(enum status status)
{
    if (status == STATUS_OK || status == STATUS_NO)
        return status == STATUS_OK ? EXIT_YES : EXIT_NO;
    return status < STATUS_TRYAGAIN ? EXIT_WRONG : EXIT_UNKNOWN;
}

void output_set_error(json_t *object, enum status status, const char *message)
{
    json_object_set_new(object, "error", json_string(status_word(status)));
    json_object_set_new(object, "message", output_json_text(text_of(message)));
}

enum exit_code output_error(const struct invocation *invocation, enum status status,
                            const char *message)
{
    output_complain(message);
    if (invocation->options[OPTION_JSON]) {
        json_t *object = json_object();
        output_set_error(object, status, message);
        output_json(object);
    }
    return output_exit_code(status);
}
