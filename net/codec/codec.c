#include "net/codec/codec.h"

#include "net/codec/binary.h"
#include "net/codec/frame.h"
#include "net/codec/resp.h"

#include <stdarg.h>
#include <stdio.h>

enum decoded codec_decode(struct codec *codec, struct text *input, struct call *call,
                          struct buffer *reply)
{
    if (codec->dialect == DIALECT_BINARY)
        return binary_decode(codec, input, call, reply);
    if (codec->dialect == DIALECT_UNKNOWN) {
        if ((unsigned char)input->bytes[0] == FRAME_HELLO)
            return binary_greet(codec, input, reply);
        codec->dialect = DIALECT_RESP2;
    }
    return resp_decode(codec, input, call, reply);
}

// One error among a call's requests is the whole reply, so that doubt is never a "no" (P4).
static const struct request *find_error(const struct request *first)
{
    const struct request *request = first;
    for (unsigned i = 0; i < first->parts; i++, request = request->next_reply)
        if (request->status > STATUS_NO)
            return request;
    return NULL;
}

void codec_encode(const struct node *node, struct request *first, struct buffer *out)
{
    const struct command *command = command_by_op(first->op);
    // A report tells of the shards that failed, and says that it is partial.
    const struct request *error = command->reply == REPLY_REPORT ? NULL : find_error(first);
    if (error != NULL)
        codec_error(first->dialect, out, error->status, "%s", error->message);
    else if (first->dialect == DIALECT_BINARY)
        binary_encode(node, command, first, out);
    else
        resp_encode(node, command, first, out);
}

void codec_error(enum dialect dialect, struct buffer *out, enum status status, const char *format,
                 ...)
{
    char message[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (dialect == DIALECT_RESP2 || dialect == DIALECT_RESP3)
        resp_error(out, status_word(status), message);
    else
        binary_error(out, status, message);
}
