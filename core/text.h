// A view of bytes that somebody else owns. Any thread.
#pragma once

#include "core/base.h"

#include <stdbool.h>
#include <string.h>

struct text {
    const char *bytes; // never NULL where it is read, even if the length is 0
    size_t length;
};

#define TEXT(literal) ((struct text){literal, sizeof(literal) - 1})

static inline struct text text_of(const char *string)
{
    return (struct text){string, strlen(string)};
}

static inline bool text_equal(struct text a, struct text b)
{
    return a.length == b.length && memcmp(a.bytes, b.bytes, a.length) == 0;
}

static inline struct text text_between(const char *start, const char *end)
{
    return (struct text){start, (size_t)(end - start)};
}

// Splits off the first `length` bytes, which the text must have.
static inline struct text text_take(struct text *text, size_t length)
{
    struct text taken = {text->bytes, length};
    *text = (struct text){text->bytes + length, text->length - length};
    return taken;
}

// Returns the byte after the copy.
static inline char *text_copy(char *to, struct text text)
{
    return (char *)memcpy(to, text.bytes, text.length) + text.length;
}

// Whether the text is `word`, which is given in capitals, in any letter case.
bool text_is_word(struct text text, const char *word);

// Reads a number of decimal digits alone, up to 2^64 - 1.
MUST_CHECK bool text_to_number(struct text text, uint64_t *number);

// Writes the start of a stranger's text as printable ASCII, fit for an error or a log line.
enum {
    TEXT_EXCERPT_SIZE = 48
};
const char *text_excerpt(struct text text, char excerpt[TEXT_EXCERPT_SIZE]);

// Writes all of a stranger's text as printable ASCII: any other byte, and a backslash, as \xNN.
#define TEXT_ESCAPED_SIZE(length) (4 * (length) + 1)
const char *text_escape(struct text text, char *escaped);
