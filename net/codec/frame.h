// The bytes of the binary protocol, for both of its ends. docs/protocol.md describes them.
//
// A frame and each field in it are items: a kind byte, a 24-bit length, and that many bytes. A
// request's kind is its opcode, a reply's its status, and a field's its tag.
#pragma once

#include "core/bytes.h"
#include "core/text.h"

// Each end opens with an item of this kind, which starts no RESP or HTTP request. It holds
// FRAME_MAGIC and a version byte.
#define FRAME_MAGIC "dib"

enum {
    FRAME_HELLO = 0xdb,
    FRAME_VERSION = 1,
    FRAME_HEAD_SIZE = 4,
    FRAME_HELLO_SIZE = 8,
};

struct item {
    unsigned kind;
    struct text body;
};

// The whole size of the item whose head is at `head`.
static inline size_t frame_size(const char *head)
{
    return FRAME_HEAD_SIZE + (load_le32(head) >> 8);
}

// Takes the first item off `input`. False, with nothing taken, if not all of it is there.
static inline bool frame_take(struct text *input, struct item *item)
{
    if (input->length < FRAME_HEAD_SIZE || input->length < frame_size(input->bytes))
        return false;
    size_t size = frame_size(input->bytes);
    item->kind = (unsigned char)input->bytes[0];
    item->body = (struct text){input->bytes + FRAME_HEAD_SIZE, size - FRAME_HEAD_SIZE};
    *input = (struct text){input->bytes + size, input->length - size};
    return true;
}

// Each frame_put_ returns the byte after what it wrote. The caller has made room.
static inline char *frame_put_head(char *to, unsigned kind, size_t length)
{
    return store_le32(to, (uint32_t)(kind | length << 8));
}

static inline char *frame_put_text(char *to, unsigned kind, struct text text)
{
    return text_copy(frame_put_head(to, kind, text.length), text);
}

static inline char *frame_put_number(char *to, unsigned kind, uint64_t number)
{
    return store_le64(frame_put_head(to, kind, sizeof number), number);
}

static inline char *frame_put_hello(char *to)
{
    to = text_copy(frame_put_head(to, FRAME_HELLO, sizeof FRAME_MAGIC), TEXT(FRAME_MAGIC));
    *to = FRAME_VERSION;
    return to + 1;
}

// Fills in the head at `start`, once the fields after it reach `end`.
static inline char *frame_close(char *start, unsigned kind, char *end)
{
    frame_put_head(start, kind, (size_t)(end - start) - FRAME_HEAD_SIZE);
    return end;
}
