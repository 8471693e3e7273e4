// Finds the records that have run out, and makes a request to clear each away, at a pace that other
// requests do not notice. It only frees space and counts: no answer depends on it. On the shard's
// thread.
#pragma once

#include "core/request.h"
#include "storage/books/deadlines.h"

enum {
    SWEEP_REQUESTS = 8 // so that its cold reads leave readers for others
};

struct sweep {
    struct deadline_heap heap; // of the live table
    size_t capacity;
    bool spilling;           // no part is begun meanwhile, since the spill may bring an earlier one
    uint64_t frozen_next_ms; // the first deadline in the table that is being spilled

    struct deadline_part part; // a chore has it unless `part_known`
    bool part_known;
    size_t part_taken; // of its bytes
    unsigned part_out; // of its requests
    struct sweep_marks marks;

    uint64_t credit;
    uint64_t credited_us;
    uint64_t again_at_ms;
    struct list idle;  // of requests
    struct list again; // those that have failed
    struct request *requests[SWEEP_REQUESTS];
};

void sweep_open(struct sweep *sweep, size_t table_entries);
void sweep_close(struct sweep *sweep);

// After a recovery: it forgets how far it had come, since that may not have been durable.
void sweep_restart(struct sweep *sweep, bool spilling);
// When the live table has been frozen, and when that one has been spilled.
void sweep_note_freeze(struct sweep *sweep, const struct table *frozen);
void sweep_note_spill(struct sweep *sweep);

// Once a turn, before sweep_next.
void sweep_catch_up(struct sweep *sweep, const struct table *live, uint64_t monotonic_us);

// NULL if nothing is due, or it is too soon. Each request comes back through sweep_hear.
struct request *sweep_next(struct sweep *sweep, const struct table *live, uint64_t now_ms);
void sweep_hear(struct sweep *sweep, struct request *request, uint64_t now_ms);

// The earliest deadline that has not been swept, or NEVER.
uint64_t sweep_oldest_ms(const struct sweep *sweep);
// How soon it wants another turn, or NEVER.
uint64_t sweep_pause_us(const struct sweep *sweep, uint64_t now_us);
