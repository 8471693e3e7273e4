// Snowflake IDs: their layout, and the worker that issues them (P5). A worker belongs to one shard.
//
// A worker counts in ticks: an ID without its worker bits, so the milliseconds since the epoch
// followed by the sequence. A full millisecond carries into the next one.
#pragma once

#include "core/status.h"

#include <stdbool.h>

#define ID_DEFAULT_EPOCH_MS UINT64_C(1767225600000) // 2026-01-01 UTC

enum {
    ID_AFTER_LEAD_MS = 10000,  // how far ahead of the clock AFTER may point
    ID_CEILING_LEAD_MS = 1000, // how far ahead of the clock a ceiling is set
    ID_BORROW_NEXTID_MS = 250, // how many full milliseconds NEXTID may borrow from the future
    ID_BORROW_CLAIM_MS = 1000, // claims may borrow more, so that NEXTID cannot starve them
};

struct id_layout {
    uint64_t epoch_ms;
    unsigned time_bits;
    unsigned worker_bits;
    unsigned sequence_bits;
};

#define ID_DEFAULT_LAYOUT ((struct id_layout){ID_DEFAULT_EPOCH_MS, 41, 10, 12})

struct id_parts {
    uint64_t unix_ms;
    uint64_t worker;
    uint64_t sequence;
};

// Reads "41,10,12" into the layout's three widths.
MUST_CHECK enum status id_layout_parse_bits(struct id_layout *layout, const char *bits,
                                            struct fault *fault);
// The first Unix millisecond that the layout cannot express.
uint64_t id_layout_end_ms(const struct id_layout *layout);
struct id_parts id_decode(const struct id_layout *layout, uint64_t id);

// The next ID of the same worker.
static inline uint64_t id_successor(const struct id_layout *layout, uint64_t id)
{
    uint64_t worker_mask = ((UINT64_C(1) << layout->worker_bits) - 1) << layout->sequence_bits;
    return (((id | worker_mask) + 1) & ~worker_mask) | (id & worker_mask);
}

struct id_worker {
    struct id_layout layout;
    uint64_t number;
    uint64_t floor;     // the last tick that may have been issued
    uint64_t ceiling;   // no ID leaves until a ceiling at or above its tick is durable
    uint64_t repaid_ms; // when the clock will have made up for the milliseconds borrowed
    uint64_t random;
};

// The last tick of a millisecond, or the nearest that the layout has. 0 before its epoch.
uint64_t id_last_tick(const struct id_layout *layout, uint64_t unix_ms);

// `ceiling` is the last one that was made durable, or 0 in a new store.
void id_worker_start(struct id_worker *worker, const struct id_layout *layout, uint64_t number,
                     uint64_t ceiling, uint64_t random_seed);

// Whether the worker has borrowed more than `limit_ms`, and must let the clock catch up.
static inline bool id_worker_must_wait(const struct id_worker *worker, uint64_t now_ms,
                                       uint64_t limit_ms)
{
    return worker->repaid_ms > now_ms + limit_ms;
}

// Makes every later ID greater than `id`. False if that is too far ahead of the clock.
MUST_CHECK bool id_worker_raise(struct id_worker *worker, uint64_t now_ms, uint64_t id);

// Makes every later ID greater than those of a worker with this floor.
void id_worker_follow(struct id_worker *worker, uint64_t floor);

// Issues `count` IDs: `*first` and its successors. It raises the ceiling well before that is
// reached, so that the write is seldom waited for. False if the epoch has run out.
MUST_CHECK bool id_worker_issue(struct id_worker *worker, uint64_t now_ms, uint64_t count,
                                uint64_t *first);
