#include "storage/books/sort.h"

#include "core/key.h"
#include "core/memory.h"

#include <stdlib.h>

// An item is 32 bits that order keys roughly, above the entry's offset. Items are radix sorted, and
// only the few that tie are compared by their keys.
enum {
    DIGIT_BITS = 11,
    DIGIT_VALUES = 1 << DIGIT_BITS,
    DIGITS = 3,
};

void sorter_open(struct sorter *sorter, size_t arena_size)
{
    *sorter = (struct sorter){.capacity = arena_size / TABLE_BYTES_PER_ENTRY};
    sorter->items = allocate_pages(sorter->capacity * sizeof(uint64_t));
    sorter->spare = allocate_pages(sorter->capacity * sizeof(uint64_t));
}

void sorter_close(struct sorter *sorter)
{
    free_pages(sorter->items, sorter->capacity * sizeof(uint64_t));
    free_pages(sorter->spare, sorter->capacity * sizeof(uint64_t));
}

static void gather(struct sorter *sorter, const struct interval *left_out)
{
    const struct table *table = sorter->table;
    sorter->has_deadlines = false;
    uint64_t *standing = sorter->items + sorter->capacity;
    size_t count = 0;
    uint64_t least = UINT64_MAX;
    uint64_t most = 0;
    for (size_t at = 0; at < table->changes_end; at += entry_size(table->arena + at)) {
        __builtin_prefetch(table->arena + at + KIB);
        if (left_out != NULL && entry_moves_with(table->arena + at, *left_out))
            continue;
        sorter->has_deadlines |= entry_deadline(table->arena + at) != 0;
        if (!entry_is_named(table->arena + at)) {
            *--standing = at;
            continue;
        }
        uint64_t prefix = load_be64(entry_key(table->arena + at).bytes);
        least = min_u64(least, prefix);
        most = max_u64(most, prefix);
        sorter->spare[count] = prefix;
        sorter->items[count++] = at;
        pace_loop(&sorter->pace, count, 5);
    }
    sorter->standing = standing;
    sorter->standing_count = (size_t)(sorter->items + sorter->capacity - standing);
    // The 32 bits are spent where the keys differ, however narrow the shard's ranges are.
    int shift = __builtin_clzll((most - least) | 1);
    for (size_t i = 0; i < count; i++) {
        sorter->items[i] |= ((sorter->spare[i] - least) << shift) & ~(uint64_t)UINT32_MAX;
        pace_loop(&sorter->pace, i, 1);
    }
    sorter->count = count;
}

static size_t digit_of(uint64_t item, unsigned digit)
{
    return (item >> (32 + digit * DIGIT_BITS)) % DIGIT_VALUES;
}

static void sort_roughly(struct sorter *sorter)
{
    size_t count = sorter->count;
    uint32_t starts[DIGITS][DIGIT_VALUES] = {0};
    for (size_t i = 0; i < count; i++) {
        for (unsigned digit = 0; digit < DIGITS; digit++)
            starts[digit][digit_of(sorter->items[i], digit)]++;
        pace_loop(&sorter->pace, i, 2);
    }
    for (unsigned digit = 0; digit < DIGITS; digit++) {
        uint32_t *start = starts[digit];
        for (uint32_t value = 0, total = 0; value < DIGIT_VALUES; value++) {
            total += start[value];
            start[value] = total - start[value];
        }
        uint64_t *from = sorter->items;
        uint64_t *to = sorter->spare;
        for (size_t i = 0; i < count; i++) {
            to[start[digit_of(from[i], digit)]++] = from[i];
            pace_loop(&sorter->pace, i, 3);
        }
        sorter->items = to;
        sorter->spare = from;
    }
}

static struct text key_of(const struct table *table, uint64_t item)
{
    return entry_key(table->arena + (item & UINT32_MAX));
}

static int compare_keys(const void *left, const void *right, void *table)
{
    struct text a = key_of(table, *(const uint64_t *)left);
    struct text b = key_of(table, *(const uint64_t *)right);
    int order = memcmp(a.bytes, b.bytes, min_u64(a.length, b.length));
    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

// Drops the changes that later ones replaced from a run that ties, and sorts the rest into `to`.
static size_t settle_tie(const struct table *table, const uint64_t *run, size_t length,
                         uint64_t *to)
{
    size_t kept = 0;
    for (size_t i = 0; i < length; i++)
        if (table_find(table, key_of(table, run[i])) == table->arena + (run[i] & UINT32_MAX))
            to[kept++] = run[i];
    qsort_r(to, kept, sizeof *to, compare_keys, (void *)table);
    return kept;
}

void sorter_sort(struct sorter *sorter, const struct table *table, const struct interval *left_out)
{
    sorter->table = table;
    gather(sorter, left_out);
    sort_roughly(sorter);

    uint64_t *items = sorter->items;
    size_t kept = 0;
    for (size_t start = 0, end = 0; start < sorter->count; start = end) {
        for (end++; end < sorter->count && items[end] >> 32 == items[start] >> 32;)
            end++;
        if (end - start == 1)
            items[kept++] = items[start];
        else
            kept += settle_tie(table, items + start, end - start, items + kept);
        pace_loop(&sorter->pace, start, 2);
    }
    sorter->count = kept;
}
