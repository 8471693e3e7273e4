// The deals that a shard leads and could not decide in one go (P6). On the shard's thread.
//
// A saga takes a hold on each hash in key order, so no two can deadlock. If every part passes, it
// stores the lead's changes together with its intent, which is its outbox:
//
//   for each other hold:  hash:le64  token:le64
//
// Once that is durable it tells each hold to commit, until all have, and then deletes the intent.
// A refusal stores nothing: a hold whose saga is unknown to the lead's shard is undone.
#pragma once

#include "core/claims/holds.h"
#include "core/ranges/handover.h"

enum saga_state {
    SAGA_HOLDING,
    SAGA_AGREED, // and not durable yet
    SAGA_COMMITTING,
};

struct saga {
    struct indexed id;
    enum saga_state state;
    uint64_t lead_hash;
    struct request *lead; // NULL once it has been answered
    struct request *parts[LIMIT_NAMES_CHANGED];
    unsigned parts_held;
    unsigned hold_count;
    struct saga_hold {
        uint64_t hash;
        uint64_t token;
        bool committing;
        bool committed;
    } holds[LIMIT_NAMES_CHANGED];
};

struct sagas {
    struct holds *holds;
    struct list *answered; // where a request goes that may leave now...
    struct list *pending;  // ...or once the open batch is durable
    const struct handover *handover;
    struct index index;
};

MUST_CHECK enum verdict sagas_start(struct sagas *sagas, struct request *lead);

// Acts on the answer to one of their messages. If `hindrance` is set, nothing can be written, for
// that reason.
void sagas_hear(struct sagas *sagas, const struct request *message, const char *hindrance);

// Answers PHASE_ASK: with STATUS_OK if the saga is over.
void sagas_answer(const struct sagas *sagas, struct request *ask);

// Sends again what has failed.
void sagas_patrol(struct sagas *sagas);

// Lets go of them all in memory, and leaves what is stored as it is.
void sagas_drop_all(struct sagas *sagas, const char *why);
// Gives up those that are still taking holds and are led from the interval, and puts their requests
// at the front of a list, to be decided anew.
void sagas_withdraw(struct sagas *sagas, struct interval interval, struct list *requests);
// Takes up an intent that is stored.
void sagas_restore(struct sagas *sagas, struct text key, struct text value);
