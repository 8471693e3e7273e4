// All that the rules may touch: one shard's records, counts, worker and time. On the shard's
// thread.
#pragma once

#include "core/claims/clients.h"
#include "core/claims/limiter.h"
#include "core/ids.h"
#include "core/ranges/territory.h"

// How all of a shard's reservations so far have ended.
struct endings {
    uint64_t confirmed;
    uint64_t expired;
    uint64_t cancelled;
};

// What a key held before a change. Drafts are stored, so the values never change.
enum prior {
    PRIOR_NONE = 0,
    PRIOR_OTHER = 1,
    PRIOR_CLAIM = 2,
    PRIOR_RESERVATION = 3,
    PRIOR_LAPSED_RESERVATION = 4,
};

struct change {
    struct text key;
    struct text value; // empty to delete
    enum prior prior;
    struct text client; // of the prior reservation
};

// Changes that have been decided and not made. Each is:
//
//   key-length:le16  value-length:le16  prior:u8  client-length:u8  key  value  client
#define DRAFT_LIMIT (12 * KIB)
struct draft {
    size_t length;
    char bytes[DRAFT_LIMIT + 6 * KIB]; // one more step and a retry record still fit at the limit
};

// The most that is written for one request, keys included.
#define LEDGER_WRITE_MOST (20 * KIB)

struct ledger {
    // An empty value means that there is none. False means that it is not in memory: the rules
    // then give up, and are run again once it is. A value lasts until they return.
    bool (*read)(struct ledger *ledger, struct text key, struct text *value);
    // An empty value deletes.
    void (*write)(struct ledger *ledger, struct text key, struct text value);
    struct limiter *limiter;
    const struct closure *closed; // NULL if nothing is
    uint64_t now_ms;
    uint64_t monotonic_ms; // for the limiter, since shards' clocks can differ
    // The latest deadline that was taken to have passed. The clock must be durable up to it before
    // that is told, or a restart could bring the reservation back (P2).
    uint64_t relied_on_ms;
    struct territory territory;
    struct endings endings;
    struct id_worker ids;
    bool drafting;
    struct draft draft;
    struct clients clients;
};

// These see the draft, and add to it, while there is one.
MUST_CHECK bool ledger_read(struct ledger *ledger, struct text key, struct text *value);
void ledger_change(struct ledger *ledger, const struct change *change);

// Starts a draft, which may go on from an earlier one's changes.
void ledger_begin_draft(struct ledger *ledger, struct text changes);
// The changes last until the next draft begins.
struct text ledger_end_draft(struct ledger *ledger);
void ledger_apply(struct ledger *ledger, struct text changes);

// A deadline of 0 never passes.
static inline bool ledger_has_passed(struct ledger *ledger, uint64_t deadline_ms)
{
    if (deadline_ms == 0 || deadline_ms > ledger->now_ms)
        return false;
    ledger->relied_on_ms = max_u64(ledger->relied_on_ms, deadline_ms);
    return true;
}
