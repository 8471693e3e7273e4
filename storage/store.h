// A store: one folder with a node's identity, RocksDB and journals. On the main thread; blocks.
#pragma once

#include "storage/identity.h"
#include "storage/shard/shard.h"
#include "storage/steward.h"

#define STORE_IDENTITY "store.json"
#define STORE_LOCK "lock"
#define STORE_ROCKSDB "rocksdb"
#define STORE_JOURNAL "journal"

struct store {
    const char *folder;
    int lock;
    struct identity identity;
    struct db *db;
    struct scales scales; // any helper may use it, once the store has started
    struct limiter *limiter;
    struct steward steward;
    struct shard *shards[LIMIT_CORES];
};

// Locks an empty folder or a new one. Call store_close whatever this returns.
MUST_CHECK enum status store_take_empty(struct store *store, const char *folder,
                                        struct fault *fault);

// Makes a store in an empty folder or a new one. `wanted` gives the ID layout and the workers.
MUST_CHECK enum status store_init(const char *folder, const struct charter *wanted, uint64_t now_ms,
                                  struct fault *fault);

// Locks a store and reads its identity. It never makes one. A store with fewer shards than cores
// is given more. Call store_close whatever this returns.
MUST_CHECK enum status store_open(struct store *store, const char *folder, unsigned core_count,
                                  struct fault *fault);

// Reads the map, and looks at RocksDB without writing to it. store_start begins with this.
MUST_CHECK enum status store_inspect(struct store *store, struct fault *fault);

struct store_sizes {
    struct books_sizes books; // of each shard
    size_t cache;             // RocksDB's
    size_t limiter;
};

// Lays new shards out, opens RocksDB and recovers the shards. It fails if none can serve.
MUST_CHECK enum status store_start(struct store *store, struct store_sizes sizes, uint64_t now_ms,
                                   struct fault *fault);

void store_close(struct store *store);
