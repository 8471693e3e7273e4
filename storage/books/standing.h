// A shard's entries that are not a name's: its plots, handovers, holds and intents. Few stand at
// any time, and most are soon deleted. So RocksDB keeps those that stand as one value, and never
// sees the rest. Blocks.
#pragma once

#include "storage/books/db.h"
#include "storage/books/sort.h"

// Entries, as in a table.
struct standing {
    char *entries; // for free()
    size_t length;
    size_t capacity;
};

MUST_CHECK enum status standing_read(struct db *db, unsigned shard, struct standing *standing,
                                     struct fault *fault);

// Brings it up to date with a table's changes.
void standing_update(struct standing *standing, const struct table *table);

// Adds to a spill's run what stands after a sorted table's changes. `left_out` may be NULL.
MUST_CHECK enum status standing_write(struct db *db, unsigned shard, struct db_run *run,
                                      const struct sorter *sorter, const struct interval *left_out,
                                      struct fault *fault);

// Adds to a new shard's first run the plot that it starts with, if any.
void standing_found(struct db_run *run, const struct interval *plot);
