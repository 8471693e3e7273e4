// Turns a connection's bytes into calls, and answered requests into its bytes. It knows no socket.
// The first byte tells which protocol a connection speaks.
#pragma once

#include "core/access/pass.h"
#include "core/limits.h"
#include "core/request.h"
#include "net/buffer.h"
#include "net/node.h"

enum dialect {
    DIALECT_UNKNOWN,
    DIALECT_RESP2,
    DIALECT_RESP3,
    DIALECT_BINARY,
};

// A command with its arguments, whose texts point into the input. Only the fields in `given` are
// set, and those that the command requires are among them.
struct call {
    const struct command *command;
    unsigned given; // FIELD_BITs
    struct text texts[FIELD_END];
    uint64_t numbers[FIELD_END];
    size_t name_count; // may be over the limit; no more than that are kept
    struct call_name {
        struct text space; // the namespace, with its tenant if it has one
        struct text spelling;
        // Set by dispatch.
        const struct space *found;
        struct text tenant;
    } names[LIMIT_NAMES_READ];
};

// One connection's. All zeroes is a new one.
struct codec {
    enum dialect dialect;
    bool in_multi;
    size_t need; // after DECODED_NOTHING, the least input that is worth another try
    struct pass pass;
};

enum decoded {
    DECODED_NOTHING, // the request is not whole yet, and no input was taken
    DECODED_CALL,
    DECODED_REPLY,      // the codec has answered by itself, perhaps with no bytes
    DECODED_LAST_REPLY, // likewise, and the connection is to end
};

// Takes one request off the input, which is not empty.
enum decoded codec_decode(struct codec *codec, struct text *input, struct call *call,
                          struct buffer *reply);

// Adds the reply to a call, whose requests start with `first`.
void codec_encode(const struct node *node, struct request *first, struct buffer *out);

void codec_json(enum dialect dialect, struct buffer *out, struct text json);

// Adds an error. The message holds no line break.
PRINTF_LIKE(4)
void codec_error(enum dialect dialect, struct buffer *out, enum status status, const char *format,
                 ...);

static inline bool call_has(const struct call *call, enum field field)
{
    return call->given & FIELD_BIT(field);
}

// Empty if it was not given.
static inline struct text call_text(const struct call *call, enum field field)
{
    return call_has(call, field) ? call->texts[field] : TEXT("");
}

static inline uint64_t call_number(const struct call *call, enum field field, uint64_t otherwise)
{
    return call_has(call, field) ? call->numbers[field] : otherwise;
}

// What a call's requests came to, if none has an error.
struct answer {
    const struct command *command;
    const struct request *first;
    const struct request *refused; // a request that makes the whole reply a no, or NULL
    unsigned refused_index;
    const struct request *last;   // in the call's order; it has the id where the reply has just one
    const struct request **parts; // in the call's order
};

// For the codecs: notes a field that was given.
static inline void call_set_text(struct call *call, enum field field, struct text text)
{
    call->given |= FIELD_BIT(field);
    call->texts[field] = text;
    if (field == FIELD_NAME && call->name_count++ < LIMIT_NAMES_READ)
        call->names[call->name_count - 1] =
            (struct call_name){.space = call->texts[FIELD_NAMESPACE], .spelling = text};
}

static inline void call_set_number(struct call *call, enum field field, uint64_t number)
{
    call->given |= FIELD_BIT(field);
    call->numbers[field] = number;
}

static inline void call_start(struct call *call, const struct command *command)
{
    call->command = command;
    call->given = 0;
    call->name_count = 0;
}
