// Requests to frames, and frames to replies. Any thread.
#pragma once

#include "core/command.h"
#include "core/status.h"
#include "net/client/dibs.h"
#include "net/codec/frame.h"

// The size of a request's frame, or more than LIMIT_REQUEST if it is too large to send.
size_t wire_request_size(const struct command *command, const struct dibs_request *request);
void wire_put_request(char *to, const struct command *command, const struct dibs_request *request);

// Raises the frame's AFTER to at least `id`. A command that takes AFTER is always given one.
void wire_raise_after(char *frame, const struct command *command, uint64_t id);

// How many names or IDs the reply speaks of.
size_t wire_reply_count(const struct command *command, const struct dibs_request *request);

// False if the frame is no reply to such a request. An error's message goes to `message`.
MUST_CHECK bool wire_read_reply(struct item frame, const struct command *command, size_t count,
                                struct dibs_reply *reply, struct fault *message);

// Describes an error frame: its word, then its message.
void wire_describe_error(struct item frame, struct fault *fault);
