#include "storage/standing.h"

#include "core/memory.h"

#include <stdlib.h>

static const char standing_kind = KEY_STANDING;
static const struct text standing_key = {&standing_kind, 1};

enum status standing_read(struct db *db, unsigned shard, struct standing *standing,
                          struct fault *fault)
{
    return db_get(db, shard, standing_key, &standing->entries, &standing->length, fault);
}

void standing_update(struct standing *standing, const struct table *table)
{
    size_t capacity = standing->length;
    size_t length = 0;
    for (size_t at = 0, size; at < standing->length; at += size) {
        const char *entry = standing->entries + at;
        size = entry_size(entry);
        if (table_find(table, entry_key(entry)) == NULL) {
            memmove(standing->entries + length, entry, size);
            length += size;
        }
    }
    for (size_t at = 0, size; at < table->changes_end; at += size) {
        const char *entry = table->arena + at;
        size = entry_size(entry);
        if (entry_is_named(entry) || entry_value(entry).length == 0 ||
            table_find(table, entry_key(entry)) != entry)
            continue;
        if (length + size > capacity) {
            capacity = 2 * (length + size);
            standing->entries = reallocate(standing->entries, capacity);
        }
        memcpy(standing->entries + length, entry, size);
        length += size;
    }
    standing->length = length;
}

enum status standing_write(struct db *db, unsigned shard, struct db_run *run,
                           const struct table *table, struct fault *fault)
{
    struct standing standing;
    TRY(standing_read(db, shard, &standing, fault));
    standing_update(&standing, table);
    db_run_add(run, standing_key, (struct text){standing.entries, standing.length});
    free(standing.entries);
    return STATUS_OK;
}
