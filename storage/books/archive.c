#include "storage/books/archive.h"

#include "storage/books/standing.h"

#include <stdlib.h>

enum {
    SUMMARY_SIZE = 64,
    MARKER_SIZE = PROGRESS_SIZE + SUMMARY_SIZE + sizeof(uint64_t),
    PREFETCH_GROUP = 64,
    HASHES_AT_ONCE = 1024,
    // For each entry; see pace.h.
    WRITE_WORK = 100,
    FILTER_WORK = 10,
};

static const char marker_kind = KEY_MARKER;
static const struct text marker_key = {&marker_kind, 1};

void archive_open(struct archive *archive, struct db *db, unsigned shard, size_t table_size,
                  size_t filter_size)
{
    *archive = (struct archive){.db = db, .shard = shard};
    filter_open(&archive->filter, filter_size);
    sorter_open(&archive->sorter, table_size);
}

void archive_close(struct archive *archive)
{
    filter_close(&archive->filter);
    sorter_close(&archive->sorter);
}

// The marker's key sorts last.
static enum status ingest_with_marker(struct db_run *run, const struct marker *marker,
                                      struct fault *fault)
{
    char value[MARKER_SIZE];
    char *rest = store_words(value, PROGRESS_SIZE, &marker->progress, sizeof marker->progress);
    rest = store_words(rest, SUMMARY_SIZE, &marker->summary, sizeof marker->summary);
    store_le64(rest, marker->store_id);
    db_run_add(run, marker_key, (struct text){value, sizeof value});
    return db_run_ingest(run, fault);
}

enum status archive_create(struct db *db, unsigned shard, uint64_t store_id,
                           const struct interval *plot, uint64_t now_ms, struct fault *fault)
{
    struct marker marker = {.progress.clock_ms = now_ms, .store_id = store_id};
    struct db_run *run = db_run_begin(db, shard);
    standing_found(run, plot);
    return ingest_with_marker(run, &marker, fault);
}

enum status archive_read_marker(struct db *db, unsigned shard, struct marker *marker,
                                struct fault *fault)
{
    char *value;
    size_t length;
    TRY(db_get(db, shard, marker_key, &value, &length, fault));
    if (length == MARKER_SIZE) {
        const char *rest =
            load_words(value, PROGRESS_SIZE, &marker->progress, sizeof marker->progress);
        rest = load_words(rest, SUMMARY_SIZE, &marker->summary, sizeof marker->summary);
        marker->store_id = load_le64(rest);
    }
    free(value);
    if (length != MARKER_SIZE) // P5: never a start from zero
        return FAIL(fault, STATUS_DAMAGED,
                    "RocksDB has lost the marker of shard %u, and with it the ID ceiling; restore "
                    "the store from a copy",
                    shard);
    return STATUS_OK;
}

enum status archive_load_filter(struct archive *archive, struct fault *fault)
{
    TRY(summary_load(archive->db, archive->shard, &archive->filter, fault));
    atomic_store_explicit(&archive->filter.ready, true, memory_order_release);
    return STATUS_OK;
}

static enum status freshen_filter(struct archive *archive, struct fault *fault)
{
    struct filter part;
    filter_open_part(&part, &archive->filter, --archive->stale_parts);
    enum status status = summary_load(archive->db, archive->shard, &part, fault);
    if (status == STATUS_OK)
        filter_replace_part(&archive->filter, &part);
    filter_close(&part);
    archive->filter_rebuilds += archive->stale_parts == 0;
    return status;
}

static void prefetch(const struct sorter *sorter, size_t first)
{
    for (size_t i = first; i < min_u64(first + PREFETCH_GROUP, sorter->count); i++) {
        __builtin_prefetch(sorter_entry(sorter, i));
        __builtin_prefetch(sorter_entry(sorter, i) + 63);
    }
}

// Leaves the distinct hashes of the records in the sorter's spare words, and returns their number.
static size_t write_entries(struct sorter *sorter, struct db_run *run)
{
    size_t hash_count = 0;
    for (size_t i = 0; i < sorter->count; i++) {
        if (i % PREFETCH_GROUP == 0)
            prefetch(sorter, i);
        const char *entry = sorter_entry(sorter, i);
        db_run_add(run, entry_key(entry), entry_value(entry));
        uint64_t hash = htole64(key_hash(entry_key(entry)));
        if (entry_value(entry).length > 0 &&
            (hash_count == 0 || sorter->spare[hash_count - 1] != hash))
            sorter->spare[hash_count++] = hash;
        pace_loop(&sorter->pace, i, WRITE_WORK);
    }
    return hash_count;
}

static struct deadline_heap gather_deadlines(const struct sorter *sorter)
{
    struct deadline_heap heap = {.items = sorter->spare};
    for (size_t i = 0; sorter->has_deadlines && i < sorter->count; i++) {
        if (i % PREFETCH_GROUP == 0)
            prefetch(sorter, i);
        deadline_heap_add(&heap, sorter->table, sorter_entry(sorter, i));
    }
    return heap;
}

static const struct interval *cleared(const struct archive *archive)
{
    return archive->orders.clears ? &archive->orders.cleared : NULL;
}

// All but the marker, in the order of their kinds of key.
static enum status write_run(struct archive *archive, struct db_run *run, struct marker *next,
                             struct fault *fault)
{
    struct sorter *sorter = &archive->sorter;
    uint64_t sequence = next->progress.sequence;
    TRY(deadlines_delete(archive->db, archive->shard, run, archive->orders.swept.finished, fault));
    deadlines_write(run, sorter->table, gather_deadlines(sorter), sequence,
                    archive->orders.swept.begun);

    struct summary_spill spill = {
        .db = archive->db,
        .shard = archive->shard,
        .run = run,
        .sequence = sequence,
        .records = next->progress.tally.records,
        .hashes = sorter->spare,
        .hash_count = write_entries(sorter, run),
        .effort = sorter->capacity,
    };
    for (size_t i = 0; i < spill.hash_count; i += HASHES_AT_ONCE) {
        filter_add(&archive->filter, spill.hashes + i,
                   min_u64(HASHES_AT_ONCE, spill.hash_count - i));
        pace_step(&sorter->pace, (uint64_t)HASHES_AT_ONCE * FILTER_WORK);
    }
    pace_step(&sorter->pace, sorter->pace.total);

    if (archive->orders.clears)
        db_run_clear(run, archive->orders.cleared);
    TRY(standing_write(archive->db, archive->shard, run, sorter, cleared(archive), fault));
    return summary_write(&spill, &next->summary, fault);
}

enum status archive_spill(struct archive *archive, const struct table *table,
                          const struct progress *progress, struct fault *fault)
{
    // An ingestion that reported a failure may have landed all the same.
    struct marker *marker = &archive->marker;
    TRY(archive_read_marker(archive->db, archive->shard, marker, fault));
    if (marker->progress.sequence == progress->sequence)
        return STATUS_OK;
    if (archive->stale_parts > 0)
        TRY(freshen_filter(archive, fault));

    struct sorter *sorter = &archive->sorter;
    pace_start(&sorter->pace,
               (sorter->capacity - table->entries_left) * (SORT_WORK + WRITE_WORK + FILTER_WORK));
    sorter_sort(sorter, table, cleared(archive));
    struct db_run *run = db_run_begin(archive->db, archive->shard);
    struct marker next = {*progress, marker->summary, marker->store_id};
    enum status status = write_run(archive, run, &next, fault);
    if (status != STATUS_OK) {
        db_run_abandon(run);
        return status;
    }
    TRY(ingest_with_marker(run, &next, fault));
    if (next.summary.rebuilds > marker->summary.rebuilds && archive->stale_parts == 0)
        archive->stale_parts = FILTER_PARTS;
    *marker = next;
    return STATUS_OK;
}

enum status archive_weed(struct archive *archive, struct weeding *weeding, struct fault *fault)
{
    if (db_is_behind(archive->db, archive->shard))
        return STATUS_TRYAGAIN;
    TRY(archive_read_marker(archive->db, archive->shard, &archive->marker, fault));
    struct weeding next = *weeding;
    struct db_run *run = db_run_begin(archive->db, archive->shard);
    enum status status = deadlines_weed(archive->db, archive->shard, run, &next, fault);
    if (status == STATUS_OK && next.rewritten > weeding->rewritten)
        status = ingest_with_marker(run, &archive->marker, fault);
    else
        db_run_abandon(run);
    if (status == STATUS_OK)
        *weeding = next;
    return status;
}
