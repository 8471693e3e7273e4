#include "storage/books/deadlines.h"

#include "core/clock.h"

#include <stdlib.h>

// An item is a deadline in ticks, above its entry's offset.
enum {
    TICK_MS = 4,
    OFFSET_BITS = 24,
    PART_TICKS = 64, // the most by which a part's first key is swept late
    PART_KEY_SIZE = 1 + 3 * sizeof(uint64_t),
    WEED_READS = 16384, // at a time, so that a spill does not wait long
};

static void push(struct deadline_heap *heap, uint64_t item)
{
    size_t at = heap->count++;
    for (; at > 0 && heap->items[(at - 1) / 2] > item; at = (at - 1) / 2)
        heap->items[at] = heap->items[(at - 1) / 2];
    heap->items[at] = item;
}

void deadline_heap_add(struct deadline_heap *heap, const struct table *table, const char *entry)
{
    uint64_t deadline_ms = entry_deadline(entry);
    if (deadline_ms != 0)
        push(heap, (deadline_ms + TICK_MS - 1) / TICK_MS << OFFSET_BITS |
                       (size_t)(entry - table->arena) / ENTRY_ALIGNMENT);
}

void deadline_heap_catch_up(struct deadline_heap *heap, const struct table *table)
{
    for (; heap->scanned < table->changes_end;
         heap->scanned += entry_size(table->arena + heap->scanned))
        deadline_heap_add(heap, table, table->arena + heap->scanned);
}

uint64_t deadline_heap_next_ms(const struct deadline_heap *heap)
{
    return heap->count == 0 ? NEVER : (heap->items[0] >> OFFSET_BITS) * TICK_MS;
}

const char *deadline_heap_pop(struct deadline_heap *heap, const struct table *table)
{
    uint64_t *items = heap->items;
    size_t offset = (items[0] & ((1U << OFFSET_BITS) - 1)) * ENTRY_ALIGNMENT;
    uint64_t last = items[--heap->count];
    size_t at = 0;
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && items[child + 1] < items[child];
        if (items[child] >= last)
            break;
        items[at] = items[child];
    }
    items[at] = last;
    return table->arena + offset;
}

static struct text encode_key(char bytes[PART_KEY_SIZE], struct part_key key)
{
    bytes[0] = KEY_DEADLINES;
    return text_between(
        bytes, store_be64(store_be64(store_be64(bytes + 1, key.tick), key.sequence), key.number));
}

static struct text key_after(char bytes[PART_KEY_SIZE], struct part_key key)
{
    key.number++;
    return encode_key(bytes, key);
}

static bool take_part(void *context, struct text key, struct text value)
{
    struct deadline_part *part = context;
    part->key = (struct part_key){load_be64(key.bytes + 1), load_be64(key.bytes + 9),
                                  load_be64(key.bytes + 17)};
    part->due_ms = part->key.tick * TICK_MS;
    part->length = min_u64(value.length, sizeof part->keys);
    memcpy(part->keys, value.bytes, part->length);
    return false;
}

enum status deadlines_read(struct db *db, unsigned shard, struct part_key after,
                           struct deadline_part *part, struct fault *fault)
{
    char start[PART_KEY_SIZE];
    char end[PART_KEY_SIZE];
    part->due_ms = NEVER;
    return db_scan(db, shard, key_after(start, after),
                   encode_key(end, (struct part_key){.tick = UINT64_MAX}), take_part, part, fault);
}

static bool delete_part(void *run, struct text key, struct text value)
{
    (void)value;
    db_run_add(run, key, TEXT(""));
    return true;
}

enum status deadlines_delete(struct db *db, unsigned shard, struct db_run *run,
                             struct part_key finished, struct fault *fault)
{
    if (finished.tick == 0)
        return STATUS_OK;
    char start[PART_KEY_SIZE];
    char end[PART_KEY_SIZE];
    return db_scan(db, shard, encode_key(start, (struct part_key){0}), key_after(end, finished),
                   delete_part, run, fault);
}

void deadlines_write(struct db_run *run, const struct table *table, struct deadline_heap heap,
                     uint64_t sequence, struct part_key begun)
{
    struct deadline_part part = {.key.sequence = sequence};
    while (heap.count > 0) {
        uint64_t latest_ms = deadline_heap_next_ms(&heap) + (uint64_t)PART_TICKS * TICK_MS;
        char *end = part.keys;
        while (deadline_heap_next_ms(&heap) <= latest_ms &&
               (size_t)(end - part.keys) + 2 + KEY_MOST <= sizeof part.keys) {
            part.key.tick = max_u64(heap.items[0] >> OFFSET_BITS, begun.tick + 1);
            struct text key = entry_key(deadline_heap_pop(&heap, table));
            end = text_copy(store_le16(end, (uint16_t)key.length), key);
        }
        char key[PART_KEY_SIZE];
        db_run_add(run, encode_key(key, part.key), text_between(part.keys, end));
        part.key.number++;
    }
}

static enum status weed_part(struct db *db, unsigned shard, struct deadline_part *part,
                             size_t *reads, struct fault *fault)
{
    size_t kept = 0;
    for (size_t at = 0, size; at < part->length; at += size) {
        struct text key = {part->keys + at + 2, load_le16(part->keys + at)};
        size = 2 + key.length;
        size_t length = 1;
        if (key.bytes[KEY_FACET_AT] == FACET_HOLDER) { // the others hold only digests
            char *value;
            TRY(db_get(db, shard, key, &value, &length, fault));
            free(value);
            ++*reads;
        }
        if (length > 0) {
            memmove(part->keys + kept, part->keys + at, size);
            kept += size;
        }
    }
    part->length = kept;
    return STATUS_OK;
}

enum status deadlines_weed(struct db *db, unsigned shard, struct db_run *run,
                           struct weeding *weeding, struct fault *fault)
{
    for (size_t reads = 0; reads < WEED_READS; reads++) {
        struct deadline_part part = {0};
        TRY(deadlines_read(db, shard, weeding->after, &part, fault));
        weeding->done = part.due_ms == NEVER;
        if (weeding->done)
            break;
        weeding->after = part.key;
        size_t length = part.length;
        if (part.key.sequence <= weeding->sequence)
            TRY(weed_part(db, shard, &part, &reads, fault));
        if (part.length < length) {
            char key[PART_KEY_SIZE];
            db_run_add(run, encode_key(key, part.key), (struct text){part.keys, part.length});
            weeding->rewritten++;
        }
    }
    return STATUS_OK;
}
