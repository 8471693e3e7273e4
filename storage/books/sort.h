// Puts a frozen table's changes in the order of their keys. On a helper.
#pragma once

#include "storage/books/pace.h"
#include "storage/books/table.h"

// Working memory for one table, used again by each spill.
struct sorter {
    uint64_t *items;
    uint64_t *spare; // as many words as there can be entries; free for other use after a sort
    size_t capacity;
    size_t count;
    const struct table *table;
    bool has_deadlines;
    // The offsets of the entries that are not a name's, newest first, at the end of one of the
    // arrays.
    const uint64_t *standing;
    size_t standing_count;
    struct pace pace; // of the whole spill
};

enum {
    SORT_WORK = 20 // for each entry
};

void sorter_open(struct sorter *sorter, size_t arena_size);
void sorter_close(struct sorter *sorter);

// Afterwards the sorter has `count` entries: the last change to each name's key. `left_out` may be
// NULL.
void sorter_sort(struct sorter *sorter, const struct table *table, const struct interval *left_out);

static inline const char *sorter_entry(const struct sorter *sorter, size_t index)
{
    return sorter->table->arena + (sorter->items[index] & UINT32_MAX);
}
