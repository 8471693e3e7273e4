// A blocked Bloom filter over every hash that has a record in a shard's column family, so that a
// fresh name needs no read from RocksDB. What is still in a table need not be in it.
//
// The shard's chores write it, one at a time, while the shard reads. A wrong "absent" would break
// P1, and cannot arise: a hash is added before its table is let go, and every value that a word
// ever has once the filter is ready covers all the hashes that have records.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FILTER_BLOCK_WORDS = 8
};

struct filter {
    _Atomic uint64_t *words;
    size_t block_count;
    size_t first_block; // the blocks that are in `words`: all of them, but in a part
    size_t end_block;
    atomic_bool ready; // until it is, every hash may be present
};

void filter_open(struct filter *filter, size_t size);
void filter_close(struct filter *filter);

void filter_prefetch(const struct filter *filter, uint64_t hash);
bool filter_may_contain(const struct filter *filter, uint64_t hash);

// `hashes` are little-endian, at any alignment.
void filter_add(struct filter *filter, const void *hashes, size_t count);

// Stale hashes are shed a part at a time: open an empty part, add every hash, and put it in place.
enum {
    FILTER_PARTS = 8
};
void filter_open_part(struct filter *part, const struct filter *whole, unsigned index);
void filter_replace_part(struct filter *whole, const struct filter *part);
