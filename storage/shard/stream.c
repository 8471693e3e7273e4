#include "storage/shard/stream.h"

#include "core/memory.h"

#include <err.h>
#include <stdlib.h>

#define PIECE_MOST MIB
#define SCAN_MOST MIB // of a table, in one call

enum {
    CARGOES_PER_SLOW_PIECE = 16
};

struct reader {
    struct piece *piece;
    uint64_t entries;
    uint64_t hash;
};

// A piece ends between two hashes.
static bool add_record(void *context, struct text key, struct text value)
{
    struct reader *reader = context;
    struct piece *piece = reader->piece;
    size_t size = entry_size_for(key, value.length);
    if (reader->entries > 0 && key_hash(key) != reader->hash &&
        (reader->entries >= piece->entries_most || piece->length + size > piece->capacity)) {
        piece->interval.start = key_hash(key);
        piece->last = false;
        return false;
    }
    if (piece->length + size > piece->capacity)
        piece->entries = reallocate(piece->entries, piece->capacity += CARGO_MOST);
    text_copy(entry_begin(piece->entries + piece->length, key, value.length), value);
    piece->length += size;
    reader->hash = key_hash(key);
    reader->entries++;
    return true;
}

static void read_piece(struct task *task)
{
    struct stream *stream = CONTAINER_OF(task, struct stream, task);
    const struct archive *archive = &stream->books->archive;
    struct piece *piece = &stream->piece;
    struct fault fault;
    if (piece->standing) {
        struct standing standing;
        piece->status = standing_read(archive->db, archive->shard, &standing, &fault);
        piece->entries = standing.entries;
        piece->length = standing.length;
    } else {
        piece->last = true;
        piece->entries = allocate(piece->capacity);
        piece->status = db_scan_names(archive->db, archive->shard, DB_PRESENT, piece->interval,
                                      add_record, &(struct reader){.piece = piece}, &fault);
    }
    if (piece->status != STATUS_OK)
        warnx("shard %u: %s", archive->shard, fault.text);
}

static void drop_piece(struct stream *stream)
{
    free(stream->piece.entries);
    stream->piece = (struct piece){0};
    stream->piece_taken = 0;
}

static void finish_piece(struct task *task)
{
    struct stream *stream = CONTAINER_OF(task, struct stream, task);
    stream->reading = false;
    if (stream->stale) {
        stream->stale = false;
        drop_piece(stream);
        return;
    }
    stream->failed |= stream->piece.status != STATUS_OK;
    stream->standing_copied = true;
    stream->all_copied = stream->piece.last;
    stream->cursor = stream->piece.interval.start;
}

static void start_piece(struct stream *stream, uint64_t copy_most)
{
    drop_piece(stream);
    stream->piece = (struct piece){
        .interval = {stream->cursor, stream->interval.last},
        .standing = !stream->standing_copied,
        .entries_most = copy_most * CARGOES_PER_SLOW_PIECE,
        .capacity = min_u64(PIECE_MOST, stream->books->live.arena_size / 4),
    };
    stream->reading = stream->started = true;
    stream->task = (struct task){.run = read_piece, .finish = finish_piece};
    stream->guest->host->offload(stream->guest->host, LANE_READ, &stream->task);
}

void stream_open(struct stream *stream, struct interval interval)
{
    stream->interval = interval;
    stream->cursor = interval.start;
    stream->tail = 0;
    stream->old_end = stream->books->durable_end;
    stream->failed = stream->standing_copied = stream->all_copied = false;
}

void stream_close(struct stream *stream)
{
    stream->started = stream->books->keeps_frozen = false;
    stream->stale = stream->reading;
    if (!stream->reading)
        drop_piece(stream);
}

void stream_fail(struct stream *stream)
{
    stream_close(stream);
    stream->failed = true;
}

static bool is_copied(const struct stream *stream, const char *entry)
{
    return stream->all_copied || !entry_is_named(entry) ||
           key_hash(entry_key(entry)) < stream->cursor;
}

// Copies the range's entries from `*at` on, while they fit.
static size_t fill(const struct stream *stream, struct text from, size_t *at, uint64_t most,
                   char *cargo, uint64_t *entries)
{
    size_t length = 0;
    for (size_t end = min_u64(from.length, *at + SCAN_MOST), size; *at < end; *at += size) {
        const char *entry = from.bytes + *at;
        __builtin_prefetch(entry + KIB);
        size = entry_size(entry);
        if (!entry_moves_with(entry, stream->interval) || !is_copied(stream, entry))
            continue;
        if (length + size > CARGO_MOST || *entries == most)
            break;
        memcpy(cargo + length, entry, size);
        length += size;
        ++*entries;
    }
    return length;
}

static bool has_piece(const struct stream *stream)
{
    return stream->reading || stream->piece_taken < stream->piece.length;
}

size_t stream_read(struct stream *stream, char *cargo, uint64_t copy_most, uint64_t *entries)
{
    struct books *books = stream->books;
    if (stream->reading || stream->failed)
        return 0;
    size_t length = 0;
    if (has_piece(stream)) {
        // What is left of it must go before the frozen table's changes, and those cannot wait.
        length = fill(stream, (struct text){stream->piece.entries, stream->piece.length},
                      &stream->piece_taken, books->keeps_frozen ? UINT64_MAX : copy_most, cargo,
                      entries);
    } else if (books->keeps_frozen) {
        length = fill(stream, (struct text){books->other.arena, books->other.changes_end},
                      &stream->tail, UINT64_MAX, cargo, entries);
        books->keeps_frozen = stream->tail < books->other.changes_end;
        if (!books->keeps_frozen)
            stream->tail = 0;
    } else if (stream->all_copied) {
        length = fill(stream, (struct text){books->live.arena, books->durable_end}, &stream->tail,
                      stream->tail < stream->old_end ? copy_most : UINT64_MAX, cargo, entries);
    }
    if (!has_piece(stream) && !stream->all_copied && books->spare == SPARE_READY && copy_most > 0)
        start_piece(stream, copy_most);
    return length;
}

enum stream_state stream_state(const struct stream *stream)
{
    const struct books *books = stream->books;
    if (stream->failed)
        return STREAM_FAILED;
    if (!stream->all_copied || has_piece(stream) || stream->tail < stream->old_end)
        return STREAM_COPYING;
    if (books->keeps_frozen || books->live.changes_end - stream->tail > JOURNAL_BATCH_MOST)
        return STREAM_BEHIND;
    return stream->tail == books->durable_end ? STREAM_DRAINED : STREAM_NEAR;
}

void stream_note_freeze(struct stream *stream)
{
    stream->books->keeps_frozen = stream->started;
    stream->old_end = 0;
}

unsigned stream_pace(const struct stream *stream)
{
    const struct books *books = stream->books;
    return books->keeps_frozen
               ? (unsigned)(stream->tail * PACE_WHOLE / (books->other.changes_end + 1))
               : PACE_WHOLE;
}
