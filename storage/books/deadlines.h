// Which records run out when, so that the sweep's cost follows the number that do. The live table
// has a heap. A spill writes the rest to RocksDB, in parts under KEY_DEADLINES, each with keys that
// fall due together:
//
//   for each:  key-length:le16  key
//
// Only a purge corrects them, so whoever takes a key from them must look at its record.
#pragma once

#include "storage/books/db.h"
#include "storage/books/table.h"

struct deadline_heap {
    uint64_t *items; // as many words as the table can have entries
    size_t count;
    size_t scanned; // of the table's changes
};

// Takes in the table's new changes.
void deadline_heap_catch_up(struct deadline_heap *heap, const struct table *table);
// Takes in one entry, if it has a deadline.
void deadline_heap_add(struct deadline_heap *heap, const struct table *table, const char *entry);
// NEVER if it is empty.
uint64_t deadline_heap_next_ms(const struct deadline_heap *heap);
const char *deadline_heap_pop(struct deadline_heap *heap, const struct table *table);

// The key of a part. All zeroes comes before every one.
struct part_key {
    uint64_t tick;
    uint64_t sequence;
    uint64_t number;
};

struct deadline_part {
    struct part_key key;
    uint64_t due_ms; // NEVER if there is no part
    size_t length;
    char keys[16 * KIB];
};

// How far the sweep has come through the parts.
struct sweep_marks {
    struct part_key finished; // as of the frozen table, so its spill may delete up to here
    struct part_key begun;    // new parts must sort after it
};

// How far a purge has come through the parts.
struct weeding {
    uint64_t sequence; // the parts of later spills are left alone
    struct part_key after;
    uint64_t rewritten;
    bool done;
};

// The rest blocks.

// Reads the part that follows a key.
MUST_CHECK enum status deadlines_read(struct db *db, unsigned shard, struct part_key after,
                                      struct deadline_part *part, struct fault *fault);

// Each of these adds to a spill's run, in this order. `heap` has the table's entries that last.
MUST_CHECK enum status deadlines_delete(struct db *db, unsigned shard, struct db_run *run,
                                        struct part_key finished, struct fault *fault);
void deadlines_write(struct db_run *run, const struct table *table, struct deadline_heap heap,
                     uint64_t sequence, struct part_key begun);

// Adds the next parts to a run of their own, without the names whose records are gone.
MUST_CHECK enum status deadlines_weed(struct db *db, unsigned shard, struct db_run *run,
                                      struct weeding *weeding, struct fault *fault);
