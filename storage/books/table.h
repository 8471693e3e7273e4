// A shard's write buffer and cache: an open-addressing index over an arena of entries. It belongs
// to the shard's thread; once frozen, a helper may read it too.
//
//   entry   key-length:le16  value-length:le16  key  value  zeroes up to a multiple of 8
//
// An empty value is a deletion. Changes grow from the arena's start, and are the journal's payload
// byte for byte. Copies of what RocksDB holds grow down from its end. Nothing is overwritten.
#pragma once

#include "core/claims/record.h"
#include "core/key.h"

#define TABLE_ARENA_MOST (128 * MIB) // what a slot's 24 bits can point into

enum {
    ENTRY_HEAD_SIZE = 4,
    ENTRY_ALIGNMENT = 8,
    // A table has slots for entries of this mean size.
    TABLE_BYTES_PER_ENTRY = 48,
    TABLE_SLOTS_PER_ENTRY = 2,
};

struct table {
    uint32_t *slots; // a tag from the hash above an entry's offset; 0 is empty
    char *arena;
    size_t slot_count;
    size_t arena_size;
    size_t entries_left;
    size_t changes_end;
    size_t copies_start;
};

static inline struct text entry_key(const char *entry)
{
    return (struct text){entry + ENTRY_HEAD_SIZE, load_le16(entry)};
}

static inline struct text entry_value(const char *entry)
{
    return (struct text){entry + ENTRY_HEAD_SIZE + load_le16(entry), load_le16(entry + 2)};
}

static inline size_t entry_size(const char *entry)
{
    return round_up((size_t)ENTRY_HEAD_SIZE + load_le16(entry) + load_le16(entry + 2),
                    ENTRY_ALIGNMENT);
}

static inline bool entry_is_named(const char *entry)
{
    return entry_key(entry).bytes[0] == KEY_NAME;
}

// 0 if it has none.
static inline uint64_t entry_deadline(const char *entry)
{
    return entry_is_named(entry) ? value_deadline(entry_value(entry)) : 0;
}

static inline bool entry_moves_with(const char *entry, struct interval interval)
{
    return key_moves(entry_key(entry)) && interval_has(interval, key_hash(entry_key(entry)));
}

static inline size_t entry_size_for(struct text key, size_t value_length)
{
    return round_up(ENTRY_HEAD_SIZE + key.length + value_length, ENTRY_ALIGNMENT);
}

// Writes all of an entry but its value, and returns where that goes.
static inline char *entry_begin(char *entry, struct text key, size_t value_length)
{
    store_le64(entry + entry_size_for(key, value_length) - sizeof(uint64_t), 0);
    return text_copy(store_le16(store_le16(entry, (uint16_t)key.length), (uint16_t)value_length),
                     key);
}

void table_open(struct table *table, size_t arena_size);
void table_close(struct table *table);
void table_clear(struct table *table);

// The bytes of entries, however small, that are sure to fit.
size_t table_room(const struct table *table);

void table_prefetch(const struct table *table, uint64_t hash);

// The key's newest entry, or NULL.
const char *table_find(const struct table *table, struct text key);

// Adds a change, and returns where its value goes.
char *table_change(struct table *table, struct text key, size_t value_length);

// Adds what RocksDB holds for a key that has no entry.
void table_copy(struct table *table, struct text key, struct text value);

// Adds a journal batch's changes. False, with nothing added, if they do not fit or are not entries.
MUST_CHECK bool table_replay(struct table *table, struct text changes);
