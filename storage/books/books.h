// All that a shard keeps, newest first: the live table, the frozen one, and the archive; and the
// journal that makes the tables durable. It belongs to the shard's thread, which lends parts of it
// to one chore at a time.
#pragma once

#include "storage/books/archive.h"
#include "storage/books/journal.h"
#include "storage/books/standing.h"
#include "storage/books/sweep.h"

// A table must take a whole batch of the smallest entries.
#define BOOKS_TABLE_LEAST (2 * JOURNAL_BATCH_MOST)

struct books_sizes {
    size_t table; // of each arena, and of each segment; a multiple of JOURNAL_BLOCK
    size_t filter;
};

// The other table and segment go round these in turn.
enum spare {
    SPARE_READY,
    SPARE_FROZEN,
    SPARE_SPILLED,
};

enum chore {
    CHORE_NONE,
    CHORE_RECOVER,
    CHORE_LOAD_FILTER,
    CHORE_SPILL,
    CHORE_PREPARE,
    CHORE_WIPE, // prepares, and writes over the old batches
    CHORE_READ_DEADLINES,
    CHORE_WEED_DEADLINES,
};

// Something that is done by a spill, and so makes one come early.
enum errand {
    ERRAND_NONE,
    ERRAND_WANTED,
    ERRAND_UNDER_WAY,
    ERRAND_DONE, // whoever wanted it sets it back
};

struct books {
    struct table live;
    struct table other;
    enum spare spare;
    size_t written_end; // how much of the live table's changes has gone to the journal...
    size_t durable_end; // ...and how much is known to be on disk
    struct progress written;
    struct progress frozen;
    bool filter_tried;
    bool keeps_frozen; // a stream is still reading it
    enum errand clearing;
    struct interval to_clear;
    enum errand flush; // the spill itself
    bool pinned;       // a backup needs RocksDB and the journal as they are
    unsigned unwiped;  // a bit for each segment that a purge has yet to wipe
    bool weeds;        // it has yet to go through the deadlines
    struct weeding weeding;
    enum errand snapshot;
    bool takes_snapshot;      // the frozen table's spill does
    struct standing standing; // as a recovery found it, for the shard to take
    struct sweep sweep;
    struct journal journal;
    struct archive archive;
};

void books_open(struct books *books, const char *journal_folder, struct db *db,
                const struct charter *charter, unsigned shard, struct books_sizes sizes);
void books_close(struct books *books);

enum whereabouts {
    FOUND_DURABLE, // an empty value means that there is none
    FOUND_PENDING, // must not be shown until the open batch is durable (P2)
    FOUND_NOT_IN_MEMORY,
};

void books_prefetch(const struct books *books, uint64_t hash);
// `thoroughly` does not trust the filter.
enum whereabouts books_find(const struct books *books, struct text key, bool thoroughly,
                            struct text *value);

static inline size_t books_unwritten(const struct books *books)
{
    return books->live.changes_end - books->written_end;
}

// Whether the live table takes no more changes, so that an errand's spill can start.
static inline bool books_is_draining(const struct books *books)
{
    return books->spare == SPARE_READY &&
           (books->clearing == ERRAND_WANTED || books->snapshot == ERRAND_WANTED ||
            books->flush == ERRAND_WANTED);
}

// Has its chores wipe each segment when that is the spare, and then weed the deadlines.
void books_start_purge(struct books *books);

static inline bool books_is_purging(const struct books *books)
{
    return books->unwiped != 0 || books->weeds;
}

// The bytes of entries that the open batch can still take.
size_t books_room(const struct books *books);

// How near the live table is to being frozen, up to PACE_WHOLE.
unsigned books_fill(const struct books *books);

// Closes the open batch. `progress` has the next sequence.
struct journal_write books_append(struct books *books, const struct progress *progress);

// Freezes the live table. Every change must be durable, and the spare ready.
void books_rotate(struct books *books);

enum chore books_next_chore(const struct books *books);
// Blocks. While it recovers, the shard must leave the books alone. STATUS_TRYAGAIN means later.
MUST_CHECK enum status books_run_chore(struct books *books, enum chore chore, struct fault *fault);
// Back on the shard's thread.
void books_end_chore(struct books *books, enum chore chore, enum status status);
