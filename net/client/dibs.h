// libdibs: the C client of dibs. docs/libdibs.md is its manual.
//
// A client is one connection and its queue of requests. It starts no thread, raises no signal and
// shares nothing with other clients. One thread at a time may use it.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DIBS_API __attribute__((visibility("default")))

#define DIBS_DEFAULT_SERVER "127.0.0.1:7420"
#define DIBS_DEFAULT_NAMESPACE "default"

enum {
    DIBS_DEFAULT_TIMEOUT_MS = 5000,
    DIBS_DEFAULT_SILENCE_MS = 3000,
    DIBS_DEFAULT_QUEUE = 4096,
    DIBS_MOST_QUEUE = 16384,
    DIBS_MESSAGE_SIZE = 512,
};

enum dibs_op {
    DIBS_CLAIM = 1,
    DIBS_RELEASE = 2,
    DIBS_OWNER = 3,
    DIBS_LOOKUP = 4,
    DIBS_AVAILABLE = 5,
    DIBS_NEXTID = 6,
    DIBS_STATUS = 7,
    DIBS_ACCEPTCLOCK = 8,
    DIBS_RESERVE = 9,
    DIBS_CONFIRM = 10,
    DIBS_CANCEL = 11,
    DIBS_MCLAIM = 12,
    DIBS_MRESERVE = 13,
    DIBS_MCONFIRM = 14,
    DIBS_MCANCEL = 15,
    DIBS_MRELEASE = 16,
    DIBS_SWAP = 17,
    DIBS_TRANSFER = 18,
    DIBS_CLAIMSUFFIX = 19,
    DIBS_NSCREATE = 20,
    DIBS_NSSET = 21,
    DIBS_NSLIST = 22,
    DIBS_TOPCLIENTS = 23,
    DIBS_RANGES = 24,
    DIBS_WHERE = 25,
    DIBS_SPLIT = 26,
    DIBS_MERGE = 27,
    DIBS_MOVE = 28,
    DIBS_CANCELMOVE = 29,
    DIBS_REBALANCE = 30,
    DIBS_DEDICATE = 31,
    DIBS_BALANCER = 32,
    DIBS_AUDIT = 33,
    DIBS_JOBS = 34,
    DIBS_TOP = 35,
    DIBS_QUARANTINE = 36,
    DIBS_QUARANTINERANGE = 37,
    DIBS_INSPECT = 38,
    DIBS_CHOOSE = 39,
    DIBS_LIFT = 40,
    DIBS_LIFTRANGE = 41,
    DIBS_IMPORT = 42,
    DIBS_ERASE = 43,
    DIBS_CLOSE = 44,
    DIBS_OPEN = 45,
    DIBS_EXPORT = 46,
    DIBS_PURGE = 47,
    DIBS_BACKUP = 48,
    DIBS_TOKENCREATE = 50,
    DIBS_TOKENLIST = 51,
    DIBS_TOKENREVOKE = 52,
};

// A newer daemon may send other errors: 16-31 for a wrong request, 32-47 for one that may pass.
enum dibs_status {
    DIBS_OK = 0,
    DIBS_NO = 1, // a refusal by the shard that owns the name, which is not an error
    DIBS_ERR = 16,
    DIBS_BADNAME = 17,
    DIBS_NONAMESPACE = 18,
    DIBS_KEYREUSED = 19,
    DIBS_NOAUTH = 20,      // the token is missing, wrong or revoked
    DIBS_NOPERM = 21,      // its role or scopes do not allow the request
    DIBS_TRYAGAIN = 32,    // no answer, and nothing changed
    DIBS_UNAVAILABLE = 33, // no answer, and a change may or may not have happened
    DIBS_RATELIMIT = 34,   // too many reservations; nothing changed, and `wait_ms` says how long
    DIBS_FULL = 64,        // from dibs_submit alone: no room until some requests have ended
};

enum dibs_reason {
    DIBS_REASON_NONE = 0,
    DIBS_REASON_CLAIMED = 1,
    DIBS_REASON_NOT_HOLDER = 2,
    DIBS_REASON_NOT_CLAIMED = 3,
    DIBS_REASON_RESERVED = 4,
    DIBS_REASON_COOLING = 5,
    DIBS_REASON_LOOK_ALIKE = 6,
};

enum dibs_state {
    DIBS_STATE_FREE = 0,
    DIBS_STATE_CLAIMED = 1,
    DIBS_STATE_RESERVED = 2,
};

// Bytes that somebody else owns, with no NUL at their end. NULL bytes mean "not given".
struct dibs_text {
    const char *bytes;
    size_t length;
};

static inline struct dibs_text dibs_string(const char *string)
{
    struct dibs_text text = {string, string ? strlen(string) : 0};
    return text;
}

// A field of the binary protocol: its text if that is given, and else its number, even 0.
struct dibs_field {
    unsigned char tag;
    struct dibs_text text;
    uint64_t number;
};

// Start from all zeros and set what the command takes. A number that is 0 is not given.
struct dibs_request {
    enum dibs_op op;
    struct dibs_text ns;   // of the names, DIBS_DEFAULT_NAMESPACE if not given; or NSCREATE's
    struct dibs_text name; // SWAP: the old one. CLAIMSUFFIX: the stem
    const struct dibs_text *names; // for several names; they follow `name` if that is given too
    const struct dibs_text *namespaces; // NULL, or one for each of `names`; `ns` where not given
    size_t name_count;
    struct dibs_text owner;
    struct dibs_text to;       // TRANSFER: the new owner
    struct dibs_text client;   // RESERVE, MRESERVE: whom the rate limit counts
    struct dibs_text key;      // any change to names: an idempotency key
    struct dibs_text settings; // NSCREATE, NSSET, EXPORT, TOKENCREATE: a JSON object
    struct dibs_text start;    // SPLIT, MERGE, MOVE, QUARANTINERANGE, LIFTRANGE: a hash, in hex
    struct dibs_text mode;     // BALANCER: "on" or "off"
    struct dibs_text folder;   // BACKUP: an absolute path on the daemon's machine
    struct dibs_text label;    // TOKENCREATE, TOKENREVOKE
    uint64_t until_ms;         // IMPORT: makes it a reservation, with this deadline in Unix ms
    uint64_t ttl_ms;           // RESERVE, MRESERVE
    uint64_t id;     // CONFIRM, CANCEL, RELEASE, TRANSFER: only under this id. IMPORT: to keep
    uint64_t digits; // CLAIMSUFFIX
    uint64_t count;  // NEXTID: how many
    uint64_t after;  // NEXTID: all greater than this
    uint64_t shard;  // MOVE: where to; it is given even if it is 0
    uint64_t rate;   // MOVE, REBALANCE: at most so many records a second
    uint64_t job;    // JOBS: only this one
    const struct dibs_field *fields; // any others, by their tags; never names, AFTER or SHARD
    size_t field_count;
    uint32_t timeout_ms; // for every attempt together; the client's if not given
    bool force;          // any change to names: skip the namespace's policy
    bool dry_run;        // REBALANCE, IMPORT: only tell what would happen
};

// What does not belong to the answer is zero. The pointers lead into the client: they last until
// the callback returns or, after a blocking call, until the client is next used.
struct dibs_reply {
    enum dibs_status status;
    enum dibs_reason reason;    // with DIBS_NO
    size_t index;               // with DIBS_NO: which of the request's names, from 0
    const char *message;        // an error's cause, for people; otherwise ""
    uint64_t wait_ms;           // with DIBS_RATELIMIT
    uint64_t id;                // the name's, or the first of `ids`
    struct dibs_text name;      // LOOKUP: as its holder spelled it. CLAIMSUFFIX: the one taken
    struct dibs_text owner;     // OWNER, LOOKUP
    enum dibs_state state;      // LOOKUP
    uint64_t expires_at;        // LOOKUP of a reservation, in Unix ms
    size_t count;               // of `flags` or `ids`
    const unsigned char *flags; // AVAILABLE, MCANCEL, MRELEASE: 1 or 0 for each name
    const void *ids;            // NEXTID, MCLAIM, MRESERVE, MCONFIRM: read with dibs_reply_id
    struct dibs_text json;      // a report, such as STATUS's or a namespace's policy
    bool changed;               // IMPORT: false if the owner had the name already
    uint64_t digest;            // IMPORT, with DIBS_NO too: equal for spellings that are one name
};

// `index` is less than the reply's count.
DIBS_API uint64_t dibs_reply_id(const struct dibs_reply *reply, size_t index);

// Words for programs, such as "BADNAME", "not-holder" and "claimed".
DIBS_API const char *dibs_status_word(enum dibs_status status);
DIBS_API const char *dibs_reason_word(enum dibs_reason reason);
DIBS_API const char *dibs_state_word(enum dibs_state state);

// What is zero takes its default.
struct dibs_options {
    const char *server;   // HOST:PORT, [IPV6]:PORT or unix:PATH
    uint32_t timeout_ms;  // of a request that sets none
    uint32_t silence_ms;  // a daemon that owes a reply and is silent for so long is dialled anew
    uint32_t queue;       // how many requests may be unfinished at once
    bool tls;             // either of the next two turns it on as well
    const char *tls_ca;   // a PEM file of the authorities to trust, in place of the system's
    const char *tls_name; // that the certificate must have, in place of the server's host
    const char *token;    // presented on each connection
};

struct dibs;

// Resolves the host, which blocks unless it is numeric. The first request makes the connection.
// Gives DIBS_OK and a client, or an error and its cause. `options` and `message` may be NULL.
DIBS_API enum dibs_status dibs_open(struct dibs **client, const struct dibs_options *options,
                                    char message[DIBS_MESSAGE_SIZE]);

// Ends every unfinished request as its deadline would, and frees the client. NULL is ignored.
DIBS_API void dibs_close(struct dibs *client);

// Pipelined calls. None of these blocks.

// May call dibs_submit, but not dibs_process, dibs_close or a blocking call of its own client.
typedef void dibs_callback(void *context, const struct dibs_reply *reply);

// Copies the request into the queue. After DIBS_OK the callback runs exactly once, later; it may be
// NULL. It never runs after DIBS_FULL, or after DIBS_ERR: an unknown op or a request over 2 MiB.
DIBS_API enum dibs_status dibs_submit(struct dibs *client, const struct dibs_request *request,
                                      dibs_callback *callback, void *context);

// The descriptor to watch, always for reading (POLLIN, level-triggered). It stays the same through
// every reconnection, and also turns readable when the client can write again.
DIBS_API int dibs_fd(const struct dibs *client);

// How soon dibs_process is due if the descriptor stays quiet, or -1 for never. Ask before each
// wait: it is 0 after a dibs_submit.
DIBS_API int dibs_timeout_ms(const struct dibs *client);

// Receives, runs callbacks, ends what is overdue, reconnects and sends. Harmless at any time.
DIBS_API void dibs_process(struct dibs *client);

// How many callbacks have yet to run.
DIBS_API size_t dibs_unfinished(const struct dibs *client);

// Blocking calls. They also run the callbacks of submitted requests.

// Waits until at most `most` requests are unfinished.
DIBS_API void dibs_wait(struct dibs *client, size_t most);

// Makes a request and waits for its end. Fills in the reply, and returns its status.
DIBS_API enum dibs_status dibs_call(struct dibs *client, const struct dibs_request *request,
                                    struct dibs_reply *reply);

// dibs_call for C strings. `ns`, `key` and `end_user` may be NULL, and `id` 0. `end_user` is the
// request's `client`.
DIBS_API enum dibs_status dibs_claim(struct dibs *client, const char *ns, const char *name,
                                     const char *owner, struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_reserve(struct dibs *client, const char *ns, const char *name,
                                       const char *owner, uint64_t ttl_ms, const char *end_user,
                                       struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_confirm(struct dibs *client, const char *ns, const char *name,
                                       const char *owner, uint64_t id, struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_cancel(struct dibs *client, const char *ns, const char *name,
                                      const char *owner, uint64_t id, struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_release(struct dibs *client, const char *ns, const char *name,
                                       const char *owner, uint64_t id, struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_swap(struct dibs *client, const char *ns, const char *old_name,
                                    const char *new_name, const char *owner, const char *key,
                                    struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_transfer(struct dibs *client, const char *ns, const char *name,
                                        const char *from, const char *to, const char *key,
                                        struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_claim_suffix(struct dibs *client, const char *ns, const char *stem,
                                            const char *owner, struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_owner(struct dibs *client, const char *ns, const char *name,
                                     struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_lookup(struct dibs *client, const char *ns, const char *name,
                                      struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_next_ids(struct dibs *client, uint64_t count,
                                        struct dibs_reply *reply);

// The same for up to 16 names at once: MCLAIM, MRESERVE, MCONFIRM, MCANCEL and MRELEASE.
struct dibs_name {
    const char *ns;
    const char *name;
};

DIBS_API enum dibs_status dibs_claim_all(struct dibs *client, const struct dibs_name *names,
                                         size_t count, const char *owner, struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_reserve_all(struct dibs *client, const struct dibs_name *names,
                                           size_t count, const char *owner, uint64_t ttl_ms,
                                           const char *end_user, struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_confirm_all(struct dibs *client, const struct dibs_name *names,
                                           size_t count, const char *owner,
                                           struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_cancel_all(struct dibs *client, const struct dibs_name *names,
                                          size_t count, const char *owner, const char *key,
                                          struct dibs_reply *reply);
DIBS_API enum dibs_status dibs_release_all(struct dibs *client, const struct dibs_name *names,
                                           size_t count, const char *owner, const char *key,
                                           struct dibs_reply *reply);

#ifdef __cplusplus
}
#endif
