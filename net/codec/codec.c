#include "net/codec/codec.h"

#include "core/access/rights.h"
#include "net/codec/binary.h"
#include "net/codec/frame.h"
#include "net/codec/report.h"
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

static void add_error(const struct request *request, struct buffer *out)
{
    if (request->status != STATUS_RATELIMIT) {
        codec_error(request->dialect, out, request->status, "%s", request->message);
        return;
    }
    size_t start = out->length;
    codec_error(request->dialect, out, request->status, "%ju %s", (uintmax_t)request->id,
                request->message);
    if (request->dialect == DIALECT_BINARY)
        binary_add_wait(out, start, request->id);
}

void codec_json(enum dialect dialect, struct buffer *out, struct text json)
{
    (dialect == DIALECT_BINARY ? binary_json : resp_bulk)(out, json);
}

static void add_report(const struct node *node, struct request *first, struct buffer *out)
{
    bool from_steward = command_by_op(first->op)->route == ROUTE_STEWARD;
    if (from_steward && first->status != STATUS_OK) {
        add_error(first, out);
        return;
    }
    // A report tells of the shards that failed, and says that it is partial.
    char *report = from_steward ? NULL : report_as_json(node, first);
    const char *whole = from_steward ? first->document : report;
    char *redacted = first->totals_only ? rights_redact(whole) : NULL;
    codec_json(first->dialect, out, text_of(first->totals_only ? redacted : whole));
    free(redacted);
    free(report);
}

void codec_encode(const struct node *node, struct request *first, struct buffer *out)
{
    const struct command *command = command_by_op(first->op);
    if (command->reply == REPLY_REPORT) {
        add_report(node, first, out);
        return;
    }
    const struct request *parts[LIMIT_NAMES_READ];
    struct answer answer = {.command = command, .first = first, .parts = parts, .last = first};
    const struct request *request = first;
    for (unsigned i = 0; i < first->parts; i++, request = request->next_reply) {
        // A name that policy bars is simply not available.
        if (request->status > STATUS_NO &&
            (command->changes || request->status != STATUS_BADNAME)) {
            add_error(request, out); // the whole reply, so that doubt is never a "no" (P4)
            return;
        }
        unsigned index = first->span > 0 ? request->index : i;
        parts[index] = request;
        if (index + 1U == first->parts)
            answer.last = request;
        if (request->status == STATUS_NO && command->reply != REPLY_FLAGS) {
            answer.refused = request;
            answer.refused_index = command->most_names > 1 ? index : 0;
        }
    }
    if (first->dialect == DIALECT_BINARY)
        binary_encode(node, &answer, out);
    else
        resp_encode(node, &answer, out);
}

void codec_error(enum dialect dialect, struct buffer *out, enum status status, const char *format,
                 ...)
{
    char message[sizeof(struct fault)];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (dialect == DIALECT_RESP2 || dialect == DIALECT_RESP3)
        resp_error(out, status_word(status), message);
    else
        binary_error(out, status, message);
}
