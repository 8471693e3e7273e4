// Where a shard's requests are decided: it lends the books to the rules, and sorts each request
// into answered, waiting for a batch, or waiting for a read. On the shard's thread.
#pragma once

#include "core/saga.h"
#include "storage/books.h"
#include "storage/gates.h"

struct desk {
    struct ledger ledger;
    struct books *books;
    const struct map *map;
    struct gates gates;
    struct courier courier;
    struct holds holds;
    struct sagas sagas;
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
};

void desk_open(struct desk *desk, struct guest *guest, struct books *books, const struct map *map,
               struct limiter *limiter);
void desk_close(struct desk *desk);

// Takes over the holds and intents that a recovery found.
void desk_resume(struct desk *desk, uint64_t random_seed);
// Decides nothing more, and lets go of its holds and sagas. What is stored about them stays.
void desk_suspend(struct desk *desk, const char *why);

// Decides what it can of the gates' queues and the inbox, in order, until there is no room or no
// ID. It stops at a request for the shard itself and returns that; otherwise it returns NULL.
struct request *desk_work(struct desk *desk, struct list *inbox);

// Once a turn: sweeps, and looks after old holds and sagas. Returns how soon it is due again.
uint64_t desk_tidy(struct desk *desk, uint64_t monotonic_us, uint64_t now_us);

// Whether the open batch can take any one request's changes.
static inline bool desk_has_room(const struct desk *desk)
{
    return books_room(desk->books) >= LEDGER_WRITE_MOST;
}
