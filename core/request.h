// One question for one shard, with room for its answer. It belongs to whichever list it is on: the
// asking core fills it in, the shard's core answers in place, and it goes back (P8).
#pragma once

#include "core/claims/limiter.h"
#include "core/command.h"
#include "core/key.h"
#include "core/list.h"
#include "core/status.h"

struct request;

// Whoever asked. It is told on its own core.
struct origin {
    void (*answered)(struct origin *origin, struct request *request);
};

// Who is asking: a client, or a shard for a saga, a handover or the like.
enum phase {
    PHASE_CALL,
    PHASE_HOLD,   // draft this part, and keep its hash
    PHASE_COMMIT, // make the hold's draft good
    PHASE_UNDO,   // drop it
    PHASE_ASK,    // whether a saga is over
    PHASE_SWEEP,
    PHASE_INSPECT, // show the record as it is stored, quarantined or not
    PHASE_IMPOSE,
    // These are for one shard, whatever it owns.
    PHASE_INSPECT_COPY,
    PHASE_SCRUB, // delete the record, unless the shard owns it
    // These also go ahead of all others.
    PHASE_SYNC, // comes back once the shard's open batch is durable
    PHASE_SURVEY,
    PHASE_PREPARE,
    PHASE_CARGO,
    PHASE_GIVE,
};

// What a step did to its name.
enum effect {
    EFFECT_NONE,
    EFFECT_CHANGED,
    EFFECT_RESERVED, // anew
};

// Digests of skeletons. Names are look-alikes if either of one is either of the other.
struct likeness {
    uint64_t of_name;
    uint64_t of_spelling;
};

// What a request needs beyond a plain claim, its namespace's policy included. So a shard needs to
// know nothing of namespaces.
struct terms {
    uint64_t ttl_ms; // of an import, the deadline itself
    uint64_t longest_hold_ms;
    uint64_t cool_down_ms;
    uint64_t key_life_ms;
    struct rate reserve_rate;
    struct likeness likeness;
    uint64_t arguments; // a digest, which a repeat under the same KEY must match
    struct {
        uint64_t id;
        uint64_t token; // of the hold
        uint64_t peer;  // the hash at the message's other end: the lead's, or an asker's
    } saga;
    struct suffix {
        uint32_t digits;
        uint32_t candidate;
        uint32_t marked; // what the mark is expected to hold, plus one; 0 for no mark
        uint32_t probes;
    } suffix;
    bool guarded;
    bool retry_stored; // there is a retry record, which has run out
    uint8_t client_length;
    uint8_t key_length;
    uint8_t to_length;
    char bytes[]; // those three
};

struct request {
    struct link link;
    struct origin *origin;
    struct request *next_reply; // the origin's own, as are the other members marked so
    uint64_t hash;
    // ID or AFTER going in. Coming back, the name's id, the first new one, or the ms of RATELIMIT.
    uint64_t id;
    union {
        const char *message;    // of an error, or of the rule that bars the name; a constant
        uint64_t expires_at_ms; // of a reservation that was looked up
        char *document;         // to the steward and from it; the origin frees it
    };
    uint32_t count;      // of IDs, or of the bytes of a document or a message
    uint32_t reply_room; // the origin's
    uint32_t sent_us;    // the low bits of the monotonic time
    uint32_t given;      // the FIELD_BITs of the call
    uint16_t parts;      // the origin's: how many requests from this one on make one reply
    uint16_t core;       // the origin's core
    uint16_t shard;
    uint16_t key_length;
    uint16_t spelling_length; // 0 where the spelling is the folded name
    uint16_t terms_at;        // in `bytes`; 0 if it has none
    uint8_t owner_length;
    uint8_t op;       // enum op
    uint8_t phase;    // enum phase
    uint8_t step;     // enum step
    uint8_t span;     // of a deal's lead: how many parts it has, from this one on by next_reply
    uint8_t index;    // of a deal's part: its place in the call
    uint8_t status;   // enum status
    uint8_t reason;   // enum reason
    uint8_t state;    // enum name_state
    uint8_t hops;     // how often it has been sent on
    uint8_t effect;   // enum effect
    uint8_t dialect;  // the origin's
    bool barred;      // policy forbids a new grant, for the reason in `message`
    bool totals_only; // the origin's: its report is for a token with scopes
    bool done;        // the origin's
    // The key, the owner, the spelling and the terms; in an answer to a read, the holder's. Or a
    // report.
    _Alignas(uint64_t) char bytes[];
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

static inline struct terms *request_terms(const struct request *request)
{
    return (struct terms *)(void *)(request->bytes + request->terms_at);
}

static inline struct text terms_client(const struct terms *terms)
{
    return (struct text){terms->bytes, terms->client_length};
}

static inline struct text terms_key(const struct terms *terms)
{
    return (struct text){terms->bytes + terms->client_length, terms->key_length};
}

static inline struct text terms_to(const struct terms *terms)
{
    return (struct text){terms->bytes + terms->client_length + terms->key_length, terms->to_length};
}

// Of the bytes of a request that has terms.
static inline size_t request_length(const struct request *request)
{
    struct text last = terms_to(request_terms(request));
    return (size_t)(last.bytes + last.length - request->bytes);
}

// Lists a deal's parts, and returns their number. The last one's next_reply is not the deal's.
static inline unsigned request_parts(struct request *lead,
                                     struct request *parts[LIMIT_NAMES_CHANGED])
{
    parts[0] = lead;
    for (unsigned i = 1; i < lead->span; i++)
        parts[i] = parts[i - 1]->next_reply;
    return lead->span;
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
