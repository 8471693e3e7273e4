#include "core/text.h"

#include <stdio.h>

bool text_is_word(struct text text, const char *word)
{
    for (size_t i = 0; i < text.length; i++) {
        int c = (unsigned char)text.bytes[i];
        if (word[i] == '\0' || word[i] != (c >= 'a' && c <= 'z' ? c - 'a' + 'A' : c))
            return false;
    }
    return word[text.length] == '\0';
}

bool text_to_number(struct text text, uint64_t *number)
{
    uint64_t value = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = (unsigned)(text.bytes[i] - '0');
        if (digit > 9 || __builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, digit, &value))
            return false;
    }
    *number = value;
    return text.length > 0;
}

const char *text_excerpt(struct text text, char excerpt[TEXT_EXCERPT_SIZE])
{
    size_t length = min_u64(text.length, TEXT_EXCERPT_SIZE - sizeof "...");
    for (size_t i = 0; i < length; i++) {
        excerpt[i] = text.bytes[i];
        if (excerpt[i] < ' ' || excerpt[i] > '~')
            excerpt[i] = '?';
    }
    *text_copy(excerpt + length, length < text.length ? TEXT("...") : TEXT("")) = '\0';
    return excerpt;
}

const char *text_escape(struct text text, char *escaped)
{
    char *to = escaped;
    for (size_t i = 0; i < text.length; i++) {
        unsigned char c = (unsigned char)text.bytes[i];
        if (c >= ' ' && c <= '~' && c != '\\')
            *to++ = (char)c;
        else
            to += sprintf(to, "\\x%02x", c);
    }
    *to = '\0';
    return escaped;
}
