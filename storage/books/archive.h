// What a shard has spilled: its column family, the marker in it, and the filter over it. One chore
// at a time works on it, on a helper; the shard only asks the filter.
//
// The marker is the progress as of the last batch that was spilled, the summary's state in
// eight words, and the store's id. Every ingested file carries it, so that each overlaps the one
// before: without that, universal compaction can bring back a key's older value.
#pragma once

#include "storage/books/deadlines.h"
#include "storage/books/progress.h"
#include "storage/books/sort.h"
#include "storage/books/summary.h"

struct marker {
    struct progress progress;
    struct summary summary;
    uint64_t store_id;
};

// What a spill is to do besides.
struct spill_orders {
    struct sweep_marks swept;
    bool clears;
    struct interval cleared; // nothing that moves with it is kept
};

struct archive {
    struct db *db;
    unsigned shard;
    struct filter filter;
    struct sorter sorter;
    struct marker marker;
    struct spill_orders orders;       // set by the shard before a spill
    unsigned stale_parts;             // of the filter, since the summary was last rebuilt
    _Atomic uint64_t filter_rebuilds; // since the start
};

void archive_open(struct archive *archive, struct db *db, unsigned shard, size_t table_size,
                  size_t filter_size);
void archive_close(struct archive *archive);

// Gives a new shard its first marker, and its plot unless that is NULL.
MUST_CHECK enum status archive_create(struct db *db, unsigned shard, uint64_t store_id,
                                      const struct interval *plot, uint64_t now_ms,
                                      struct fault *fault);
MUST_CHECK enum status archive_read_marker(struct db *db, unsigned shard, struct marker *marker,
                                           struct fault *fault);

MUST_CHECK enum status archive_load_filter(struct archive *archive, struct fault *fault);

// Moves a frozen table's changes, which end with the batch of `progress`, into RocksDB.
MUST_CHECK enum status archive_spill(struct archive *archive, const struct table *table,
                                     const struct progress *progress, struct fault *fault);

// Takes a purge some way further through the deadlines. STATUS_TRYAGAIN means later.
MUST_CHECK enum status archive_weed(struct archive *archive, struct weeding *weeding,
                                    struct fault *fault);
