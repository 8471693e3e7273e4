// The server's end of the binary protocol. See codec.h.
#pragma once

#include "net/codec/codec.h"

enum decoded binary_greet(struct codec *codec, struct text *input, struct buffer *reply);
enum decoded binary_decode(struct codec *codec, struct text *input, struct call *call,
                           struct buffer *reply);
void binary_encode(const struct node *node, const struct command *command, struct request *first,
                   struct buffer *out);
void binary_error(struct buffer *out, enum status status, const char *message);
