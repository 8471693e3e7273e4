#include "storage/books/books.h"

#include "core/key.h"

#include <assert.h>
#include <stdlib.h>

void books_open(struct books *books, const char *journal_folder, struct db *db,
                const struct charter *charter, unsigned shard, struct books_sizes sizes)
{
    assert(sizes.table >= BOOKS_TABLE_LEAST);
    *books = (struct books){0};
    table_open(&books->live, sizes.table);
    table_open(&books->other, sizes.table);
    journal_start(&books->journal, journal_folder, charter, shard);
    archive_open(&books->archive, db, shard, sizes.table, sizes.filter);
    sweep_open(&books->sweep, books->live.entries_left);
}

void books_close(struct books *books)
{
    free(books->standing.entries);
    sweep_close(&books->sweep);
    archive_close(&books->archive);
    journal_close(&books->journal);
    table_close(&books->other);
    table_close(&books->live);
}

void books_prefetch(const struct books *books, uint64_t hash)
{
    table_prefetch(&books->live, hash);
    if (books->spare == SPARE_FROZEN)
        table_prefetch(&books->other, hash);
    filter_prefetch(&books->archive.filter, hash);
}

enum whereabouts books_find(const struct books *books, struct text key, bool thoroughly,
                            struct text *value)
{
    const char *entry = table_find(&books->live, key);
    if (entry != NULL) {
        size_t offset = (size_t)(entry - books->live.arena);
        *value = entry_value(entry);
        return offset >= books->durable_end && offset < books->live.changes_end ? FOUND_PENDING
                                                                                : FOUND_DURABLE;
    }
    if (books->spare == SPARE_FROZEN)
        entry = table_find(&books->other, key);
    if (entry == NULL && (thoroughly || filter_may_contain(&books->archive.filter, key_hash(key))))
        return FOUND_NOT_IN_MEMORY;
    *value = entry == NULL ? TEXT("") : entry_value(entry);
    return FOUND_DURABLE;
}

size_t books_room(const struct books *books)
{
    return min_u64(table_room(&books->live),
                   journal_room(&books->journal) - books_unwritten(books));
}

unsigned books_fill(const struct books *books)
{
    const struct journal *journal = &books->journal;
    size_t entries = books->archive.sorter.capacity;
    return (unsigned)max_u64(PACE_WHOLE * (entries - books->live.entries_left) / entries,
                             PACE_WHOLE * journal->offset /
                                 journal->segments[journal->current].size);
}

struct journal_write books_append(struct books *books, const struct progress *progress)
{
    assert(progress->sequence == books->written.sequence + 1);
    struct text changes = {books->live.arena + books->written_end, books_unwritten(books)};
    books->written = *progress;
    books->written_end = books->live.changes_end;
    return journal_append(&books->journal, progress, changes);
}

static void freeze(struct books *books)
{
    struct table full = books->live;
    books->live = books->other;
    books->other = full;
    books->spare = SPARE_FROZEN;
    books->frozen = books->written;
    books->written_end = books->durable_end = 0;
}

static void advance_errands(struct books *books, enum errand from)
{
    books->clearing += books->clearing == from;
    books->snapshot += books->snapshot == from;
    books->flush += books->flush == from;
}

void books_rotate(struct books *books)
{
    assert(books->spare == SPARE_READY && books->durable_end == books->live.changes_end);
    freeze(books);
    journal_rotate(&books->journal);
    sweep_note_freeze(&books->sweep, &books->other);
    books->archive.orders = (struct spill_orders){
        books->sweep.marks, books->clearing == ERRAND_WANTED, books->to_clear};
    books->takes_snapshot = books->snapshot == ERRAND_WANTED;
    advance_errands(books, ERRAND_WANTED);
}

void books_start_purge(struct books *books)
{
    books->unwiped = (1U << COUNT_OF(books->journal.segments)) - 1;
    books->weeds = true;
    books->weeding = (struct weeding){.sequence = books->written.sequence};
}

struct recovery {
    struct journal_reader reader;
    struct books *books;
    unsigned segment; // that the live table's changes came from
};

// A table holds batches of one segment only, so that its spill frees that segment. With less memory
// than they were written with, a segment's batches take several tables.
static enum status replay_batch(struct journal_reader *reader, unsigned segment,
                                const struct progress *progress, struct text changes,
                                struct fault *fault)
{
    struct recovery *recovery = CONTAINER_OF(reader, struct recovery, reader);
    struct books *books = recovery->books;
    bool first = books->written.sequence == books->archive.marker.progress.sequence;
    if ((!first && segment != recovery->segment) || !table_replay(&books->live, changes)) {
        if (books->spare == SPARE_FROZEN)
            TRY(archive_spill(&books->archive, &books->other, &books->frozen, fault));
        table_clear(&books->other);
        freeze(books);
        if (!table_replay(&books->live, changes))
            return FAIL(fault, STATUS_DAMAGED, "%s holds a batch that makes no sense",
                        books->journal.segments[segment].path.text);
    }
    recovery->segment = segment;
    books->written = *progress;
    return STATUS_OK;
}

static enum status recover(struct books *books, struct fault *fault)
{
    struct archive *archive = &books->archive;
    TRY(journal_open(&books->journal, fault));
    TRY(archive_read_marker(archive->db, archive->shard, &archive->marker, fault));
    table_clear(&books->live);
    archive->orders = (struct spill_orders){0};
    books->takes_snapshot = false;
    books->spare = SPARE_SPILLED;
    books->written = archive->marker.progress;
    struct recovery recovery = {{replay_batch}, books, 0};
    TRY(journal_replay(&books->journal, books->written.sequence, &recovery.reader, fault));
    books->written_end = books->durable_end = books->live.changes_end;

    TRY(standing_read(archive->db, archive->shard, &books->standing, fault));
    if (books->spare == SPARE_FROZEN)
        standing_update(&books->standing, &books->other);
    standing_update(&books->standing, &books->live);
    return STATUS_OK;
}

static enum status prepare(struct books *books, bool wipes, struct fault *fault)
{
    table_clear(&books->other);
    struct journal *journal = &books->journal;
    unsigned spare = !journal->current;
    if (!wipes && journal->segments[spare].size == books->other.arena_size)
        return STATUS_OK;
    return journal_prepare(journal, spare, books->other.arena_size, fault);
}

enum chore books_next_chore(const struct books *books)
{
    if (!books->filter_tried)
        return CHORE_LOAD_FILTER;
    if (books->spare == SPARE_READY && !books->sweep.part_known)
        return CHORE_READ_DEADLINES;
    if (books->spare == SPARE_READY)
        return books->weeds && books->unwiped == 0 ? CHORE_WEED_DEADLINES : CHORE_NONE;
    if (books->spare == SPARE_FROZEN)
        return books->pinned ? CHORE_NONE : CHORE_SPILL;
    if (books->keeps_frozen || books->pinned)
        return CHORE_NONE;
    return books->unwiped != 0 ? CHORE_WIPE : CHORE_PREPARE;
}

enum status books_run_chore(struct books *books, enum chore chore, struct fault *fault)
{
    struct archive *archive = &books->archive;
    TRY(db_mend(archive->db, fault));
    switch (chore) {
    case CHORE_RECOVER:
        return recover(books, fault);
    case CHORE_LOAD_FILTER:
        return archive_load_filter(archive, fault);
    case CHORE_SPILL:
        if (db_is_behind(archive->db, archive->shard))
            return STATUS_TRYAGAIN;
        TRY(archive_spill(archive, &books->other, &books->frozen, fault));
        if (books->takes_snapshot)
            db_take_snapshot(archive->db, archive->shard);
        break;
    case CHORE_PREPARE:
    case CHORE_WIPE:
        return prepare(books, chore == CHORE_WIPE, fault);
    case CHORE_WEED_DEADLINES:
        return archive_weed(archive, &books->weeding, fault);
    case CHORE_READ_DEADLINES:
        return deadlines_read(archive->db, archive->shard, books->sweep.marks.finished,
                              &books->sweep.part, fault);
    case CHORE_NONE:
        break;
    }
    return STATUS_OK;
}

void books_end_chore(struct books *books, enum chore chore, enum status status)
{
    // Without its filter a shard is slower, and no less right.
    if (chore == CHORE_LOAD_FILTER)
        books->filter_tried = true;
    if (status != STATUS_OK)
        return;
    if (chore == CHORE_SPILL) {
        books->spare = SPARE_SPILLED;
        advance_errands(books, ERRAND_UNDER_WAY);
        sweep_note_spill(&books->sweep);
    } else if (chore == CHORE_PREPARE) {
        books->spare = SPARE_READY;
    } else if (chore == CHORE_WIPE) {
        books->spare = SPARE_READY;
        books->unwiped &= 1U << books->journal.current;
    } else if (chore == CHORE_WEED_DEADLINES) {
        books->weeds = !books->weeding.done;
    } else if (chore == CHORE_READ_DEADLINES) {
        books->sweep.part_known = true;
    } else if (chore == CHORE_RECOVER) {
        books->clearing = books->snapshot = books->flush = ERRAND_NONE;
        sweep_restart(&books->sweep, books->spare == SPARE_FROZEN);
    }
}
