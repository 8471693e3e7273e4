#include "tools/dibsd/budget.h"

#include "core/names/catalog.h"
#include "net/server.h"

// Code and libraries, ICU's data, stacks, the HTTP port, a backup, and what RocksDB needs to
// compact and to hold its files open.
#define FIXED_SIZE (41 * MIB)
// A shard's journal batch, and what RocksDB needs to write one file.
#define SHARD_FIXED_SIZE (1 * MIB)
// OpenSSL's code, and the reactors' buffers for it.
#define TLS_FIXED_SIZE (5 * MIB)
#define CACHE_LEAST (2 * MIB)
#define LIMITER_LEAST (256 * KIB)
#define FILTER_LEAST (256 * KIB)
// Every namespace's rules, and the look-alike guard's table. Few stores come near it, so it is the
// first call on the memory above the least, and no part of that.
#define CATALOG_SIZE (CATALOG_RULES_MOST + 1 * MIB)

enum {
    CONNECTIONS_LEAST = 12000,
    // Of the memory that is left. The rest is for the allocator's slack and for compaction.
    TABLES_PERCENT = 40,
    FILTERS_PERCENT = 16,
    FRONTS_PERCENT = 10,
    CONNECTIONS_PERCENT = 1,
    CACHE_PERCENT = 20,
    TLS_PERCENT = 8, // taken from the cache
};

// Two arenas, their slots of 4 bytes, and for each entry two words of the sorter's and one of the
// sweep's.
static size_t tables_size(size_t arena)
{
    size_t entries = arena / TABLE_BYTES_PER_ENTRY;
    return 2 * (arena + entries * TABLE_SLOTS_PER_ENTRY * 4) + entries * 24;
}

// A part of it is there twice during a rebuild.
static size_t filter_size(size_t filter)
{
    return filter + filter / FILTER_PARTS;
}

enum status budget_divide(struct budget *budget, size_t memory, unsigned core_count,
                          unsigned shard_count, bool has_tls, struct fault *fault)
{
    size_t least = FIXED_SIZE + CACHE_LEAST + LIMITER_LEAST +
                   CONNECTIONS_LEAST * SERVER_CONNECTION_SIZE + core_count * FRONT_MEMORY_LEAST +
                   shard_count * (SHARD_FIXED_SIZE + tables_size(BOOKS_TABLE_LEAST) +
                                  filter_size(FILTER_LEAST));
    least += has_tls ? TLS_FIXED_SIZE + TLS_MEMORY_LEAST : 0;
    if (memory < least)
        return FAIL(fault, STATUS_ERR,
                    "--memory must be at least %zuM (reactors: %u, shards: %u); raise it, or "
                    "name fewer --cpus",
                    round_up(least, MIB) / MIB, core_count, shard_count);

    size_t percent = (memory - min_u64(memory, least + CATALOG_SIZE)) / 100;
    size_t table = BOOKS_TABLE_LEAST + percent * TABLES_PERCENT / shard_count /
                                           tables_size(JOURNAL_BLOCK) * JOURNAL_BLOCK;
    size_t filter =
        percent * FILTERS_PERCENT / shard_count / filter_size(FILTER_PARTS) * FILTER_PARTS;
    *budget = (struct budget){
        .store.books = {min_u64(table, TABLE_ARENA_MOST), FILTER_LEAST + filter},
        .front = FRONT_MEMORY_LEAST + percent * FRONTS_PERCENT / core_count,
        .store.limiter = LIMITER_LEAST + percent / 4,
        .store.cache = CACHE_LEAST + percent * CACHE_PERCENT,
        .connections = CONNECTIONS_LEAST + percent * CONNECTIONS_PERCENT / SERVER_CONNECTION_SIZE,
    };
    budget->store.cache += shard_count * tables_size(table - budget->store.books.table);
    if (has_tls) {
        budget->tls = TLS_MEMORY_LEAST + percent * TLS_PERCENT;
        budget->store.cache -= percent * TLS_PERCENT;
    }
    return STATUS_OK;
}
