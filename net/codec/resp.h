// RESP2 and RESP3, so that any Redis client can call dibs. See codec.h.
#pragma once

#include "net/codec/codec.h"

enum decoded resp_decode(struct codec *codec, struct text *input, struct call *call,
                         struct buffer *reply);
void resp_encode(const struct node *node, const struct answer *answer, struct buffer *out);

// Answers what Redis clients send by themselves, and any command that is not in the table.
enum decoded resp_housekeep(struct codec *codec, const struct text *words, size_t count,
                            struct buffer *reply);

void resp_error(struct buffer *out, const char *word, const char *message);
void resp_bulk(struct buffer *out, struct text text);
void resp_integer(struct buffer *out, int64_t number);
void resp_nil(struct buffer *out, enum dialect dialect);
void resp_array(struct buffer *out, size_t count);
void resp_map(struct buffer *out, enum dialect dialect, size_t pairs);
