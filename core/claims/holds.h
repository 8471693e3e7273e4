// A shard's side of the sagas that have reached it (P6). A hold keeps a hash for one saga, with the
// changes that were drafted under it. Nothing else touches the hash meanwhile, so the draft stays
// right however long it waits. On the shard's thread.
//
//   saga:le64  lead-hash:le64  token:le64  parts:le64  draft
//
// The lead's own hold is not stored: if it is lost, so is its saga.
#pragma once

#include "core/claims/deal.h"
#include "core/courier.h"

enum {
    HOLD_ASK_MS = 200,      // an older hold asks whether its saga is over
    HOLD_PATIENCE_MS = 2000 // requests do not wait for an older one
};

struct hold {
    struct indexed hash;
    uint64_t saga;
    uint64_t lead_hash;
    uint64_t token; // never used again, so that a late message cannot end a later hold
    uint64_t since_ms;
    uint32_t parts; // a bit for each that has been drafted
    bool stored;
    bool asking;
    size_t length;
    char *draft;
};

struct holds {
    struct ledger *ledger;
    struct courier *courier;
    // What was waiting for the hold on this hash may go on, or give up.
    void (*wake)(struct holds *holds, uint64_t hash);
    struct index index;
};

static inline struct hold *holds_find(const struct holds *holds, uint64_t hash)
{
    return index_find(&holds->index, hash);
}

// Whether the request is from the hold's own saga, and so does not wait for it.
bool hold_admits(const struct hold *hold, const struct request *request);

static inline bool hold_is_overdue(const struct hold *hold, uint64_t now_ms)
{
    return now_ms >= hold->since_ms + HOLD_PATIENCE_MS;
}

// Drafts a part under a hold, and leaves the token in its terms. False if a record is not in
// memory.
MUST_CHECK bool holds_take(struct holds *holds, struct request *part);

// Answers PHASE_COMMIT and PHASE_UNDO.
void holds_end(struct holds *holds, const struct request *message);

// Lets go of a hold in memory, and leaves what is stored as it is.
void holds_drop(struct holds *holds, struct hold *hold);
void holds_drop_all(struct holds *holds, struct interval interval);
// Makes memory agree with an entry that is stored. An empty value is a deletion.
void holds_restore(struct holds *holds, struct text key, struct text value);

void holds_patrol(struct holds *holds);
void holds_hear(struct holds *holds, const struct request *answer_to_ask);
