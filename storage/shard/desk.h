// Where a shard's requests are decided: it lends the books to the rules, and sorts each request
// into answered, waiting for a batch, or waiting for a read. On the shard's thread.
#pragma once

#include "core/claims/saga.h"
#include "storage/books/books.h"
#include "storage/shard/gates.h"

struct desk {
    struct ledger ledger;
    struct books *books;
    const struct map *map; // for this turn
    struct gates gates;
    struct courier courier;
    struct holds holds;
    struct sagas sagas;
    struct handover handover;
    struct list held; // for a range that is changing hands
    uint64_t held_since_ms;
    bool quiet;           // it starts no saga, so that a backup can be cut between them
    struct list deferred; // deals that wait for the end of that
    uint64_t next_patrol_ms;
    struct list answered; // may leave now
    struct list pending;  // may leave once the open batch is durable (P2)
    struct list wanting_ids;
    uint64_t durable_ceiling;
    uint64_t durable_clock_ms;
    uint64_t needed_clock_ms; // that a batch must carry, for the pending requests
    const char *closed;       // if set, why nothing can be decided
    const char *crowded;      // if set, why nothing can be changed
    bool cache_is_full;       // a record that was read did not fit in the live table

    // Of the request being decided.
    struct gate *gate;
    struct reading *wanted;
    bool saw_pending;
    bool inspecting;
};

void desk_open(struct desk *desk, struct guest *guest, struct books *books,
               const struct charter *charter, struct limiter *limiter);
void desk_close(struct desk *desk);

// Takes up what a recovery found.
void desk_resume(struct desk *desk, uint64_t random_seed);
// Makes memory agree with those of these entries that are not a name's.
void desk_take_up(struct desk *desk, struct text entries);
// Decides nothing more, and lets go of its plots, holds and sagas. What is stored about them stays.
void desk_suspend(struct desk *desk, const char *why);

// Decides what it can of the gates' queues and the inbox, in order, until there is no room or no
// ID. It stops at a request for the shard itself and returns that; otherwise it returns NULL.
struct request *desk_work(struct desk *desk, struct list *inbox);

// Once a turn: sweeps, and looks after old holds and sagas. Returns how soon it is due again.
uint64_t desk_tidy(struct desk *desk, uint64_t monotonic_us, uint64_t now_us);

// Takes back whatever is being decided in the interval, and holds it until desk_release.
void desk_seal(struct desk *desk, struct interval interval);
void desk_release(struct desk *desk);

void desk_end_quiet(struct desk *desk);

// True if the request has been failed, because the desk cannot take it at present.
bool desk_turn_away(struct desk *desk, struct request *request);

// What the open batch must have left for any one request, and for the counts that close it.
static inline size_t desk_room_needed(const struct desk *desk)
{
    return LEDGER_WRITE_MOST +
           (desk->ledger.territory.count + 1) *
               entry_size_for((struct text){"", PLOT_KEY_SIZE}, PLOT_VALUE_SIZE);
}

static inline bool desk_has_room(const struct desk *desk)
{
    return books_room(desk->books) >= desk_room_needed(desk) && !books_is_draining(desk->books);
}

// Whether a request can be decided, or else turned away.
static inline bool desk_can_go_on(const struct desk *desk)
{
    return desk->closed != NULL || desk->crowded != NULL ||
           (desk_has_room(desk) &&
            !id_worker_must_wait(&desk->ledger.ids, desk->ledger.now_ms, ID_BORROW_CLAIM_MS));
}
