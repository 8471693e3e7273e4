// One question for one shard, with room for its answer. It belongs to whichever list it is on: the
// asking core fills it in, the shard's core answers in place, and it goes back (P8).
#pragma once

#include "core/command.h"
#include "core/key.h"
#include "core/list.h"
#include "core/status.h"

struct request;

// Whoever asked. It is told on its own core.
struct origin {
    void (*answered)(struct origin *origin, struct request *request);
};

struct request {
    struct link link;
    struct origin *origin;
    struct request *next_reply; // the origin's own, as are the other members marked so
    uint64_t hash;
    uint64_t id;         // ID or AFTER going in; the name's id or the first new one coming back
    const char *message; // of an error; a constant
    uint32_t count;      // of IDs
    uint32_t reply_room; // the origin's
    uint16_t given;      // the FIELD_BITs of the call
    uint16_t parts;      // the origin's: how many requests from this one on make one reply
    uint16_t core;       // the origin's core
    uint16_t shard;
    uint16_t key_length;
    uint16_t spelling_length; // 0 where the spelling is the folded name
    uint8_t owner_length;
    uint8_t op;      // enum op
    uint8_t status;  // enum status
    uint8_t reason;  // enum reason
    uint8_t state;   // enum name_state
    uint8_t dialect; // the origin's
    bool done;       // the origin's
    // The key, the owner and the spelling; in an answer to a read, the holder's. Or a report.
    _Alignas(uint64_t) char bytes[];
};

enum {
    REQUEST_MESSAGE_MOST = 160
};

// What one shard says of itself.
struct shard_report {
    bool serving;
    bool filter_ready;
    uint64_t worker;
    uint64_t names;
    uint64_t spills;
    uint64_t cold_reads;
    uint64_t filter_rebuilds;
    uint64_t clock_ms;
    uint64_t held_leap_ms;
    uint64_t clock_steps_back;
    struct fault problem;
};

static inline bool request_has(const struct request *request, enum field field)
{
    return request->given & FIELD_BIT(field);
}

static inline struct text request_key(const struct request *request)
{
    return (struct text){request->bytes, request->key_length};
}

static inline struct text request_owner(const struct request *request)
{
    return (struct text){request->bytes + request->key_length, request->owner_length};
}

static inline struct text request_spelling(const struct request *request)
{
    return (struct text){request->bytes + request->key_length + request->owner_length,
                         request->spelling_length};
}

static inline struct text request_shown_name(const struct request *request)
{
    return request->spelling_length > 0 ? request_spelling(request)
                                        : key_name(request_key(request));
}

// Sets the texts after the key, and returns the byte after them.
static inline char *request_set_holder(struct request *request, struct text owner,
                                       struct text spelling)
{
    request->owner_length = (uint8_t)owner.length;
    request->spelling_length = (uint16_t)spelling.length;
    return text_copy(text_copy(request->bytes + request->key_length, owner), spelling);
}

static inline struct shard_report *request_report(struct request *request)
{
    return (struct shard_report *)(void *)request->bytes;
}

static inline void request_refuse(struct request *request, enum reason reason)
{
    request->status = STATUS_NO;
    request->reason = (uint8_t)reason;
}

static inline void request_fail(struct request *request, enum status status, const char *message)
{
    request->status = (uint8_t)status;
    request->message = message;
}
