// A shard's entries that are not a name's: its holds and intents. Few stand at any time, and most
// are soon deleted. So RocksDB keeps those that stand as one value, and never sees the rest.
// Blocks.
#pragma once

#include "storage/db.h"
#include "storage/table.h"

// Entries, as in a table.
struct standing {
    char *entries; // for free()
    size_t length;
};

MUST_CHECK enum status standing_read(struct db *db, unsigned shard, struct standing *standing,
                                     struct fault *fault);

// Brings it up to date with a table's changes.
void standing_update(struct standing *standing, const struct table *table);

// Adds to a spill's run what stands after the table's changes.
MUST_CHECK enum status standing_write(struct db *db, unsigned shard, struct db_run *run,
                                      const struct table *table, struct fault *fault);
