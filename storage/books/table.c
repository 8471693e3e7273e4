#include "storage/books/table.h"

#include "core/memory.h"

#include <assert.h>

enum {
    OFFSET_BITS = 24,
    ENTRY_LEAST = 16,
};

void table_open(struct table *table, size_t arena_size)
{
    assert(arena_size <= TABLE_ARENA_MOST && arena_size % ENTRY_ALIGNMENT == 0);
    size_t entries = arena_size / TABLE_BYTES_PER_ENTRY;
    *table = (struct table){
        .slot_count = entries * TABLE_SLOTS_PER_ENTRY,
        .arena_size = arena_size,
        .entries_left = entries,
        .copies_start = arena_size,
    };
    table->slots = allocate_pages(table->slot_count * sizeof *table->slots);
    table->arena = allocate_pages(arena_size);
}

void table_close(struct table *table)
{
    free_pages(table->slots, table->slot_count * sizeof *table->slots);
    free_pages(table->arena, table->arena_size);
}

void table_clear(struct table *table)
{
    size_t entries = table->slot_count / TABLE_SLOTS_PER_ENTRY;
    if (table->entries_left < entries)
        memset(table->slots, 0, table->slot_count * sizeof *table->slots);
    table->entries_left = entries;
    table->changes_end = 0;
    table->copies_start = table->arena_size;
}

size_t table_room(const struct table *table)
{
    return min_u64(table->copies_start - table->changes_end, table->entries_left * ENTRY_LEAST);
}

// By the hash's low bits, since a shard's ranges may all share their high ones.
static size_t home_of(const struct table *table, uint64_t hash)
{
    return ((hash & UINT32_MAX) * table->slot_count) >> 32;
}

static uint32_t tag_of(uint64_t hash)
{
    uint32_t tag = (hash >> 32) & UINT8_MAX;
    return tag + (tag == 0);
}

static const char *entry_in(const struct table *table, uint32_t slot)
{
    return table->arena + (size_t)(slot & ((1U << OFFSET_BITS) - 1)) * ENTRY_ALIGNMENT;
}

// The key's slot, or the empty one where it would go.
static uint32_t *probe(const struct table *table, struct text key)
{
    uint64_t hash = key_hash(key);
    uint32_t tag = tag_of(hash);
    for (size_t at = home_of(table, hash);; at = at + 1 == table->slot_count ? 0 : at + 1) {
        uint32_t slot = table->slots[at];
        if (slot == 0 ||
            (slot >> OFFSET_BITS == tag && text_equal(entry_key(entry_in(table, slot)), key)))
            return &table->slots[at];
    }
}

void table_prefetch(const struct table *table, uint64_t hash)
{
    __builtin_prefetch(&table->slots[home_of(table, hash)]);
}

const char *table_find(const struct table *table, struct text key)
{
    uint32_t slot = *probe(table, key);
    return slot == 0 ? NULL : entry_in(table, slot);
}

static void index_entry(struct table *table, struct text key, size_t offset)
{
    assert(table->entries_left > 0);
    table->entries_left--;
    *probe(table, key) =
        tag_of(key_hash(key)) << OFFSET_BITS | (uint32_t)(offset / ENTRY_ALIGNMENT);
}

static size_t size_for(const struct table *table, struct text key, size_t value_length)
{
    size_t size = entry_size_for(key, value_length);
    assert(size <= table->copies_start - table->changes_end && value_length <= UINT16_MAX);
    return size;
}

static char *put(struct table *table, size_t offset, struct text key, size_t value_length)
{
    char *value = entry_begin(table->arena + offset, key, value_length);
    index_entry(table, key, offset);
    return value;
}

char *table_change(struct table *table, struct text key, size_t value_length)
{
    size_t size = size_for(table, key, value_length);
    table->changes_end += size;
    return put(table, table->changes_end - size, key, value_length);
}

void table_copy(struct table *table, struct text key, struct text value)
{
    size_t size = size_for(table, key, value.length);
    table->copies_start -= size;
    text_copy(put(table, table->copies_start, key, value.length), value);
}

static bool fits(const struct table *table, struct text changes)
{
    size_t count = 0;
    for (size_t at = 0; at < changes.length; at += entry_size(changes.bytes + at), count++) {
        const char *entry = changes.bytes + at;
        if (changes.length - at < ENTRY_LEAST || entry_key(entry).length < KEY_FACET_AT ||
            entry_size(entry) > changes.length - at)
            return false;
        table_prefetch(table, key_hash(entry_key(entry)));
    }
    return count <= table->entries_left &&
           changes.length <= table->copies_start - table->changes_end;
}

bool table_replay(struct table *table, struct text changes)
{
    if (!fits(table, changes))
        return false;
    size_t end = table->changes_end + changes.length;
    text_copy(table->arena + table->changes_end, changes);
    while (table->changes_end < end) {
        const char *entry = table->arena + table->changes_end;
        index_entry(table, entry_key(entry), table->changes_end);
        table->changes_end += entry_size(entry);
    }
    return true;
}
