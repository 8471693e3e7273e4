// A wire format: how a request is spelled and its reply read. Workloads see only this.
#pragma once

#include "core/command.h"
#include "core/limits.h"
#include "core/status.h"

// A request, in no wire format.
struct query {
    enum op op;
    struct text name;
    struct text owner;
    uint64_t count; // of IDs
};

struct reply {
    enum status status; // any error is STATUS_ERR or above
    struct text text;   // an owner, or an error's message; points into the input
    const char *word;   // what names an error, if its message does not start with that
    uint64_t ids;       // how many it holds
    uint64_t first_id;
    uint64_t last_id;
    bool disordered; // one of them is not above the one before it
};

enum parse {
    PARSE_DONE,
    PARSE_SHORT, // not all of it has arrived
    PARSE_BROKEN,
};

enum {
    WIRE_NAMESPACE_SIZE = 512,
    // The most that a request, or a reply apart from its IDs, can take.
    WIRE_MESSAGE_SIZE = 256 + WIRE_NAMESPACE_SIZE + LIMIT_SPELLING + LIMIT_OWNER,
    WIRE_ID_SIZE = 32,
};

struct wire {
    const char *name;
    const char *summary;
    // Writes what each end opens with; NULL if there is nothing.
    char *(*put_hello)(char *to);
    // Returns the byte after the request.
    char *(*put)(char *to, struct text namespace, const struct query *query);
    // Takes the reply to `query` off `input`, into a zeroed `reply`. Unless it is done, both are
    // left in any state.
    enum parse (*take)(struct text *input, const struct query *query, struct reply *reply);
};

extern const struct wire wire_binary;
extern const struct wire wire_resp;
extern const struct wire wire_redis;

static inline void reply_add_id(struct reply *reply, uint64_t id)
{
    if (reply->ids++ == 0)
        reply->first_id = id;
    else if (id <= reply->last_id)
        reply->disordered = true;
    reply->last_id = id;
}
