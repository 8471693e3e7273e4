// The server's end of the binary protocol. See codec.h.
#pragma once

#include "net/codec/codec.h"

enum decoded binary_greet(struct codec *codec, struct text *input, struct buffer *reply);
enum decoded binary_decode(struct codec *codec, struct text *input, struct call *call,
                           struct buffer *reply);
void binary_encode(const struct node *node, const struct answer *answer, struct buffer *out);
void binary_json(struct buffer *out, struct text json);
void binary_error(struct buffer *out, enum status status, const char *message);
// Adds to the last reply, which starts at `start`.
void binary_add_wait(struct buffer *out, size_t start, uint64_t wait_ms);
