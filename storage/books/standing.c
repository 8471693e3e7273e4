#include "storage/books/standing.h"

#include "core/memory.h"
#include "core/ranges/territory.h"

#include <stdlib.h>

static const char standing_kind = KEY_STANDING;
static const struct text standing_key = {&standing_kind, 1};

enum status standing_read(struct db *db, unsigned shard, struct standing *standing,
                          struct fault *fault)
{
    *standing = (struct standing){0};
    return db_get(db, shard, standing_key, &standing->entries, &standing->length, fault);
}

static void forget_changed(struct standing *standing, const struct table *table,
                           const struct interval *left_out)
{
    size_t length = 0;
    for (size_t at = 0, size; at < standing->length; at += size) {
        const char *entry = standing->entries + at;
        size = entry_size(entry);
        if (table_find(table, entry_key(entry)) == NULL &&
            (left_out == NULL || !entry_moves_with(entry, *left_out))) {
            memmove(standing->entries + length, entry, size);
            length += size;
        }
    }
    standing->length = length;
}

static void add_if_it_stands(struct standing *standing, const struct table *table,
                             const char *entry)
{
    if (entry_value(entry).length == 0 || table_find(table, entry_key(entry)) != entry)
        return;
    size_t size = entry_size(entry);
    if (standing->length + size > standing->capacity) {
        standing->capacity = 2 * (standing->length + size);
        standing->entries = reallocate(standing->entries, standing->capacity);
    }
    memcpy(standing->entries + standing->length, entry, size);
    standing->length += size;
}

void standing_update(struct standing *standing, const struct table *table)
{
    forget_changed(standing, table, NULL);
    for (size_t at = 0; at < table->changes_end; at += entry_size(table->arena + at))
        if (!entry_is_named(table->arena + at))
            add_if_it_stands(standing, table, table->arena + at);
}

enum status standing_write(struct db *db, unsigned shard, struct db_run *run,
                           const struct sorter *sorter, const struct interval *left_out,
                           struct fault *fault)
{
    struct standing standing;
    TRY(standing_read(db, shard, &standing, fault));
    forget_changed(&standing, sorter->table, left_out);
    for (size_t i = 0; i < sorter->standing_count; i++)
        add_if_it_stands(&standing, sorter->table, sorter->table->arena + sorter->standing[i]);
    db_run_add(run, standing_key, (struct text){standing.entries, standing.length});
    free(standing.entries);
    return STATUS_OK;
}

void standing_found(struct db_run *run, const struct interval *plot)
{
    char entry[ENTRY_HEAD_SIZE + PLOT_KEY_SIZE + PLOT_VALUE_SIZE + ENTRY_ALIGNMENT];
    if (plot != NULL) {
        char key[PLOT_KEY_SIZE];
        char value[PLOT_VALUE_SIZE];
        plot_encode(&(struct plot){.interval = *plot}, key, value);
        memcpy(entry_begin(entry, (struct text){key, sizeof key}, sizeof value), value,
               sizeof value);
    }
    db_run_add(run, standing_key,
               plot == NULL ? TEXT("") : (struct text){entry, entry_size(entry)});
}
