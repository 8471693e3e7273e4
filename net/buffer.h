// Bytes that grow. All zeroes is an empty buffer.
#pragma once

#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>

struct buffer {
    char *bytes;
    size_t length;
    size_t capacity;
};

// Makes room for `more` bytes, and returns where they go. Tell buffer_reach how far they came.
static inline char *buffer_room(struct buffer *buffer, size_t more)
{
    if (buffer->bytes == NULL || buffer->length + more > buffer->capacity) {
        buffer->capacity = max_u64(buffer->length + more, buffer->capacity + buffer->capacity / 4);
        buffer->bytes = reallocate(buffer->bytes, buffer->capacity);
    }
    return buffer->bytes + buffer->length;
}

static inline void buffer_reach(struct buffer *buffer, const char *end)
{
    buffer->length = (size_t)(end - buffer->bytes);
}

static inline void buffer_add(struct buffer *buffer, struct text text)
{
    buffer_reach(buffer, text_copy(buffer_room(buffer, text.length), text));
}

static inline struct text buffer_text(const struct buffer *buffer)
{
    return (struct text){buffer->bytes == NULL ? "" : buffer->bytes, buffer->length};
}

static inline void buffer_free(struct buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (struct buffer){0};
}
