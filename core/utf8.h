// Reading UTF-8. Any thread.
#pragma once

#include "core/text.h"

#include <unicode/utf8.h>

// Steps over one code point. Negative if the bytes are not UTF-8.
static inline UChar32 utf8_next(struct text text, int32_t *at)
{
    UChar32 c;
    U8_NEXT((const uint8_t *)text.bytes, *at, (int32_t)text.length, c);
    return c;
}

// Returns the byte after the code point.
static inline char *utf8_store(char *to, UChar32 c)
{
    size_t length = 0;
    U8_APPEND_UNSAFE((uint8_t *)to, length, (uint32_t)c);
    return to + length;
}
