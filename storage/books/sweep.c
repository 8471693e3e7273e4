#include "storage/books/sweep.h"

#include "core/clock.h"
#include "core/memory.h"

#include <stdlib.h>

// Credit is in microseconds. It comes with time, and with each new deadline, so that the sweep
// keeps up with any load.
enum {
    COST_REPLACED = 1,
    COST_IN_TABLE = 8,
    COST_IN_ARCHIVE = 32,
    CREDIT_OF_TIME_MOST = 256,
    CREDIT_MOST = 16384,
    AGAIN_MS = 1000,
};

// A request's `id` is its deadline, and its `count` says whether it is from the part.

void sweep_open(struct sweep *sweep, size_t table_entries)
{
    *sweep = (struct sweep){.capacity = table_entries, .frozen_next_ms = NEVER};
    sweep->heap.items = allocate_pages(table_entries * sizeof(uint64_t));
    for (size_t i = 0; i < SWEEP_REQUESTS; i++) {
        sweep->requests[i] = allocate(sizeof(struct request) + KEY_MOST);
        *sweep->requests[i] = (struct request){.id = NEVER};
        list_push(&sweep->idle, &sweep->requests[i]->link);
    }
}

void sweep_close(struct sweep *sweep)
{
    free_pages(sweep->heap.items, sweep->capacity * sizeof(uint64_t));
    for (size_t i = 0; i < SWEEP_REQUESTS; i++)
        free(sweep->requests[i]);
}

void sweep_restart(struct sweep *sweep, bool spilling)
{
    sweep->spilling = spilling;
    sweep->frozen_next_ms = NEVER;
    sweep->heap.count = sweep->heap.scanned = 0;
    sweep->marks = (struct sweep_marks){0};
    sweep->part_known = false;
    sweep->part_taken = sweep->part_out = 0;
    for (size_t i = 0; i < SWEEP_REQUESTS; i++)
        sweep->requests[i]->count = false;
}

void sweep_note_freeze(struct sweep *sweep, const struct table *frozen)
{
    deadline_heap_catch_up(&sweep->heap, frozen);
    sweep->spilling = true;
    sweep->frozen_next_ms = deadline_heap_next_ms(&sweep->heap);
    sweep->heap.count = sweep->heap.scanned = 0;
}

void sweep_note_spill(struct sweep *sweep)
{
    sweep->spilling = false;
    sweep->frozen_next_ms = NEVER;
    if (sweep->part_taken == 0)
        sweep->part_known = false; // an earlier one may have come
}

void sweep_catch_up(struct sweep *sweep, const struct table *live, uint64_t monotonic_us)
{
    size_t before = sweep->heap.count;
    deadline_heap_catch_up(&sweep->heap, live);
    uint64_t rested =
        min_u64(sweep->credit + monotonic_us - sweep->credited_us, CREDIT_OF_TIME_MOST);
    uint64_t earned = (sweep->heap.count - before) * COST_IN_ARCHIVE;
    sweep->credit = min_u64(max_u64(sweep->credit, rested) + earned, CREDIT_MOST);
    sweep->credited_us = monotonic_us;
}

static struct request *request_for(struct sweep *sweep, struct text key, uint64_t deadline_ms,
                                   bool from_part)
{
    struct request *request = list_pop(&sweep->idle);
    *request = (struct request){.hash = key_hash(key),
                                .id = deadline_ms,
                                .count = from_part,
                                .key_length = (uint16_t)key.length,
                                .phase = PHASE_SWEEP};
    text_copy(request->bytes, key);
    sweep->credit -= from_part ? COST_IN_ARCHIVE : COST_IN_TABLE;
    sweep->part_out += from_part;
    return request;
}

static uint64_t part_next_ms(const struct sweep *sweep)
{
    if (!sweep->part_known || sweep->part_taken >= sweep->part.length ||
        (sweep->part_taken == 0 && sweep->spilling))
        return NEVER;
    return sweep->part.due_ms;
}

static struct request *next_of_part(struct sweep *sweep)
{
    const char *at = sweep->part.keys + sweep->part_taken;
    struct text key = {at + 2, load_le16(at)};
    sweep->part_taken += 2 + key.length;
    sweep->marks.begun = sweep->part.key;
    return request_for(sweep, key, sweep->part.due_ms, true);
}

struct request *sweep_next(struct sweep *sweep, const struct table *live, uint64_t now_ms)
{
    if (sweep->again.first != NULL && now_ms >= sweep->again_at_ms)
        return list_pop(&sweep->again);
    while (sweep->idle.first != NULL && sweep->credit >= COST_IN_ARCHIVE) {
        uint64_t deadline_ms = deadline_heap_next_ms(&sweep->heap);
        if (part_next_ms(sweep) <= min_u64(deadline_ms, now_ms))
            return next_of_part(sweep);
        if (deadline_ms > now_ms)
            break;
        const char *entry = deadline_heap_pop(&sweep->heap, live);
        if (table_find(live, entry_key(entry)) == entry)
            return request_for(sweep, entry_key(entry), deadline_ms, false);
        sweep->credit -= COST_REPLACED;
    }
    return NULL;
}

void sweep_hear(struct sweep *sweep, struct request *request, uint64_t now_ms)
{
    if (request->status != STATUS_OK) {
        request->status = STATUS_OK;
        list_push(&sweep->again, &request->link);
        sweep->again_at_ms = now_ms + AGAIN_MS;
        return;
    }
    request->id = NEVER;
    list_push(&sweep->idle, &request->link);
    if (request->count && --sweep->part_out == 0 && sweep->part_taken == sweep->part.length) {
        sweep->marks.finished = sweep->part.key;
        sweep->part_known = false;
        sweep->part_taken = 0;
    }
}

uint64_t sweep_oldest_ms(const struct sweep *sweep)
{
    uint64_t oldest_ms = min_u64(deadline_heap_next_ms(&sweep->heap), sweep->frozen_next_ms);
    for (size_t i = 0; i < SWEEP_REQUESTS; i++)
        oldest_ms = min_u64(oldest_ms, sweep->requests[i]->id);
    if (sweep->part_known)
        return min_u64(oldest_ms, sweep->part.due_ms);
    return oldest_ms;
}

uint64_t sweep_pause_us(const struct sweep *sweep, uint64_t now_us)
{
    uint64_t next_ms = sweep->again.first != NULL ? sweep->again_at_ms : NEVER;
    if (sweep->idle.first != NULL)
        next_ms =
            min_u64(next_ms, min_u64(deadline_heap_next_ms(&sweep->heap), part_next_ms(sweep)));
    if (next_ms == NEVER)
        return NEVER;
    return max_u64(next_ms * US_PER_MS, now_us + CREDIT_OF_TIME_MOST) - now_us;
}
