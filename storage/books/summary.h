// The saved form of a shard's filter: the hashes of each spill, in the same ingested file as its
// records. So it is never stale, RocksDB checks it, and it suits a filter of any size. On a helper.
//
// Hashes are kept by slice, their top 12 bits. Released names leave theirs behind. Once those are
// the greater part, each spill also rebuilds some slices from the records.
#pragma once

#include "storage/books/db.h"
#include "storage/books/filter.h"

// Part of the marker. All members are words.
struct summary {
    uint64_t hashes;     // how many are saved
    uint64_t next_slice; // to rebuild; 0 between rebuilds
    uint64_t rebuilds;   // finished
};

struct summary_spill {
    struct db *db;
    unsigned shard;
    struct db_run *run;
    uint64_t sequence;
    uint64_t records;       // that the shard has, with this spill
    const uint64_t *hashes; // of the records in this spill: rising, little-endian
    size_t hash_count;
    size_t effort; // about how many records a rebuild may read
};

// Adds the spill's part of the summary to its run, and brings `summary` up to date.
MUST_CHECK enum status summary_write(const struct summary_spill *spill, struct summary *summary,
                                     struct fault *fault);

// Adds every saved hash to a filter, or to a part of one.
MUST_CHECK enum status summary_load(struct db *db, unsigned shard, struct filter *filter,
                                    struct fault *fault);
