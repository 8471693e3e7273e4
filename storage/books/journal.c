#include "storage/books/journal.h"

#include "core/hash.h"
#include "core/memory.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#define LABEL_MAGIC "dibsSEG1"
#define BATCH_MAGIC "dibsBAT1"
#define WINDOW_SIZE (2 * MIB)

enum {
    MAGIC_SIZE = 8,
    HEAD_SIZE = MAGIC_SIZE + 3 * 8 + PROGRESS_SIZE + 2 * 8,
    HEAD_SUM_AT = HEAD_SIZE - 8,
};

struct head {
    uint64_t length;
    struct progress progress;
    uint64_t payload_sum;
};

static uint64_t sum(const struct journal *journal, const char *bytes, size_t length)
{
    return hash_bytes(bytes, length, journal->charter->seed);
}

static void encode_head(const struct journal *journal, const char *magic, const struct head *head,
                        char *block)
{
    char *to = text_copy(block, (struct text){magic, MAGIC_SIZE});
    to = store_le64(store_le64(to, journal->charter->store_id), journal->shard);
    to = store_le64(to, head->length);
    to = store_words(to, PROGRESS_SIZE, &head->progress, sizeof head->progress);
    to = store_le64(to, head->payload_sum);
    store_le64(to, sum(journal, block, HEAD_SUM_AT));
}

static bool decode_head(const struct journal *journal, const char *magic, const char *block,
                        struct head *head)
{
    if (memcmp(block, magic, MAGIC_SIZE) != 0 ||
        load_le64(block + HEAD_SUM_AT) != sum(journal, block, HEAD_SUM_AT) ||
        load_le64(block + 8) != journal->charter->store_id ||
        load_le64(block + 16) != journal->shard)
        return false;
    head->length = load_le64(block + 24);
    head->payload_sum =
        load_le64(load_words(block + 32, PROGRESS_SIZE, &head->progress, sizeof head->progress));
    return true;
}

static size_t batch_size(size_t changes_length)
{
    return round_up(HEAD_SIZE + changes_length, JOURNAL_BLOCK);
}

void journal_start(struct journal *journal, const char *folder, const struct charter *charter,
                   unsigned shard)
{
    *journal = (struct journal){.charter = charter, .shard = shard, .offset = JOURNAL_BLOCK};
    journal->batch = allocate_pages(JOURNAL_BATCH_MOST);
    for (unsigned i = 0; i < 2; i++)
        journal->segments[i] =
            (struct segment){path_of("%s/shard-%u.%c", folder, shard, "ab"[i]), -1, 0};
}

static void close_segment(struct segment *segment)
{
    if (segment->file >= 0)
        close(segment->file);
    segment->file = -1;
    segment->size = 0;
}

void journal_close(struct journal *journal)
{
    close_segment(&journal->segments[0]);
    close_segment(&journal->segments[1]);
    free_pages(journal->batch, JOURNAL_BATCH_MOST);
}

static enum status damaged(const struct segment *segment, const char *how, struct fault *fault)
{
    return FAIL(fault, STATUS_DAMAGED, "%s %s; restore the store from a copy", segment->path.text,
                how);
}

static enum status read_blocks(const struct segment *segment, char *to, size_t length,
                               size_t offset, struct fault *fault)
{
    ssize_t got = pread(segment->file, to, length, (off_t)offset);
    if (got < 0)
        return FAIL(fault, STATUS_IO, "cannot read %s: %m", segment->path.text);
    return (size_t)got == length ? STATUS_OK : damaged(segment, "is cut short", fault);
}

static enum status open_segment(struct journal *journal, struct segment *segment,
                                struct fault *fault)
{
    close_segment(segment);
    segment->file = open(segment->path.text, (journal->only_reads ? O_RDONLY : O_RDWR) | O_CLOEXEC);
    if (segment->file < 0 && errno == ENOENT)
        return damaged(segment, "is missing", fault);
    struct stat about;
    if (segment->file < 0 || fstat(segment->file, &about) != 0)
        return FAIL(fault, STATUS_IO, "cannot open %s: %m", segment->path.text);
    // A killed daemon's last write holds this lock until it has ended, so it cannot land later.
    if (!journal->only_reads && !file_lock(segment->file))
        return FAIL(fault, STATUS_IO, "%s is still being written by another process",
                    segment->path.text);
    // Where O_DIRECT is refused, syncing alone is as safe, once the cache has forgotten any write
    // that failed.
    (void)fcntl(segment->file, F_SETFL, O_DIRECT);
    (void)posix_fadvise(segment->file, 0, 0, POSIX_FADV_DONTNEED);

    _Alignas(JOURNAL_BLOCK) char block[JOURNAL_BLOCK];
    struct head label;
    TRY(read_blocks(segment, block, sizeof block, 0, fault));
    if (!decode_head(journal, LABEL_MAGIC, block, &label))
        return damaged(segment, "is damaged, or is not this shard's", fault);
    if (label.length != (uint64_t)about.st_size)
        return damaged(segment, "is not as long as it was made", fault);
    segment->size = label.length;
    return STATUS_OK;
}

enum status journal_prepare(struct journal *journal, unsigned segment, size_t size,
                            struct fault *fault)
{
    assert(size % JOURNAL_BLOCK == 0);
    char label[HEAD_SIZE];
    encode_head(journal, LABEL_MAGIC, &(struct head){.length = size}, label);
    struct segment *target = &journal->segments[segment];
    close_segment(target);
    TRY(file_replace(target->path.text, (struct text){label, sizeof label}, size, fault));
    return open_segment(journal, target, fault);
}

enum status journal_open(struct journal *journal, struct fault *fault)
{
    TRY(open_segment(journal, &journal->segments[0], fault));
    TRY(open_segment(journal, &journal->segments[1], fault));
    // A segment may have been put in place by a daemon that was killed before it could sync that.
    return file_sync_parent(journal->segments[0].path.text, fault);
}

// UINT64_MAX stands for a segment that does not start with a batch.
static enum status read_first_sequences(struct journal *journal, uint64_t first[2],
                                        struct fault *fault)
{
    _Alignas(JOURNAL_BLOCK) char block[JOURNAL_BLOCK];
    for (unsigned i = 0; i < 2; i++) {
        struct head head;
        TRY(read_blocks(&journal->segments[i], block, sizeof block, JOURNAL_BLOCK, fault));
        first[i] =
            decode_head(journal, BATCH_MAGIC, block, &head) ? head.progress.sequence : UINT64_MAX;
    }
    return STATUS_OK;
}

enum status journal_oldest(struct journal *journal, uint64_t *sequence, struct fault *fault)
{
    uint64_t first[2];
    TRY(read_first_sequences(journal, first, fault));
    uint64_t oldest = min_u64(first[0], first[1]);
    *sequence = oldest == UINT64_MAX ? 0 : oldest;
    return STATUS_OK;
}

struct replay {
    struct journal *journal;
    struct journal_reader *reader;
    uint64_t due; // the sequence of the next batch
    uint64_t last;
    char *window;
    size_t window_start;
    size_t window_end;
};

// Brings into the window as much as a batch at `offset` can reach.
static enum status slide(struct replay *replay, const struct segment *segment, size_t offset,
                         struct fault *fault)
{
    if (replay->window_end >= min_u64(offset + JOURNAL_BATCH_MOST, segment->size))
        return STATUS_OK;
    size_t kept = replay->window_end - offset;
    memmove(replay->window, replay->window + (offset - replay->window_start), kept);
    replay->window_start = offset;
    replay->window_end = min_u64(offset + WINDOW_SIZE, segment->size);
    return read_blocks(segment, replay->window + kept, replay->window_end - offset - kept,
                       offset + kept, fault);
}

// Every block is looked at, to the segment's end. Only one write is ever in flight, so:
//
//   the block holds                              verdict
//   no head, or that of an earlier batch         old contents, or nothing
//   the batch that is due, whole                 replay it
//   the batch that is due, with a wrong sum      torn, and never acknowledged, unless there is...
//   the head of a later batch                    damage: the one that is due was durable
static enum status replay_segment(struct replay *replay, unsigned index, struct fault *fault)
{
    struct journal *journal = replay->journal;
    const struct segment *segment = &journal->segments[index];
    replay->window_start = replay->window_end = JOURNAL_BLOCK;
    for (size_t offset = JOURNAL_BLOCK, step; offset < segment->size && replay->due <= replay->last;
         offset += step) {
        step = JOURNAL_BLOCK;
        TRY(slide(replay, segment, offset, fault));
        const char *block = replay->window + (offset - replay->window_start);
        struct head head;
        if (!decode_head(journal, BATCH_MAGIC, block, &head) ||
            head.progress.sequence < replay->due)
            continue;
        if (head.progress.sequence > replay->due) {
            // A segment's first batch follows the other segment's last.
            const struct segment *before =
                offset == JOURNAL_BLOCK ? &journal->segments[!index] : segment;
            return damaged(before, "is damaged: a batch that was acknowledged cannot be read",
                           fault);
        }
        struct text changes = {block + HEAD_SIZE, head.length};
        if (head.length > replay->window_end - offset - HEAD_SIZE ||
            sum(journal, changes.bytes, changes.length) != head.payload_sum)
            continue;
        TRY(replay->reader->batch(replay->reader, index, &head.progress, changes, fault));
        replay->due++;
        step = batch_size(changes.length);
        journal->current = index;
        journal->offset = offset + step;
    }
    // The last write may have reached the disk's cache alone, and is about to be shown (P2).
    if (fdatasync(segment->file) != 0)
        return FAIL(fault, STATUS_IO, "cannot sync %s: %m", segment->path.text);
    return STATUS_OK;
}

static enum status replay_segments(struct replay *replay, unsigned first, unsigned count,
                                   struct fault *fault)
{
    replay->window = allocate_pages(WINDOW_SIZE);
    enum status status = replay_segment(replay, first, fault);
    if (status == STATUS_OK && count > 1)
        status = replay_segment(replay, !first, fault);
    free_pages(replay->window, WINDOW_SIZE);
    return status;
}

enum status journal_replay(struct journal *journal, uint64_t sequence,
                           struct journal_reader *reader, struct fault *fault)
{
    uint64_t first[2];
    TRY(read_first_sequences(journal, first, fault));
    unsigned older = first[1] < first[0];
    // If there is nothing to replay, both segments are in RocksDB and either may be written over.
    journal->current = older;
    journal->offset = JOURNAL_BLOCK;

    struct replay replay = {
        .journal = journal, .reader = reader, .due = sequence + 1, .last = UINT64_MAX};
    return replay_segments(&replay, older, 2, fault);
}

enum status journal_read_live(struct journal *journal, uint64_t after, uint64_t last,
                              struct journal_reader *reader, struct fault *fault)
{
    uint64_t first[2];
    journal->only_reads = true;
    TRY(journal_open(journal, fault));
    TRY(read_first_sequences(journal, first, fault));
    // A segment that is not needed may be written over at any moment.
    unsigned newer = first[1] > first[0];
    bool needs_older = first[newer] > after + 1;
    struct replay replay = {.journal = journal, .reader = reader, .due = after + 1, .last = last};
    TRY(replay_segments(&replay, newer ^ needs_older, 1 + needs_older, fault));
    if (replay.due <= last)
        return damaged(&journal->segments[journal->current], "lacks a batch", fault);
    return STATUS_OK;
}

struct journal_write journal_label(struct journal *journal, size_t size)
{
    encode_head(journal, LABEL_MAGIC, &(struct head){.length = size}, journal->batch);
    return (struct journal_write){journal->segments[journal->current].file, journal->batch,
                                  HEAD_SIZE, 0};
}

static size_t space_left(const struct journal *journal)
{
    return journal->segments[journal->current].size - journal->offset;
}

size_t journal_room(const struct journal *journal)
{
    size_t space = space_left(journal);
    if (space < 2 * JOURNAL_BLOCK)
        return 0;
    return min_u64(space - JOURNAL_BLOCK, JOURNAL_BATCH_MOST) - HEAD_SIZE;
}

bool journal_is_full(const struct journal *journal)
{
    return space_left(journal) == 0;
}

struct journal_write journal_append(struct journal *journal, const struct progress *progress,
                                    struct text changes)
{
    size_t size = batch_size(changes.length);
    assert(size <= min_u64(space_left(journal), JOURNAL_BATCH_MOST));
    char *end = text_copy(journal->batch + HEAD_SIZE, changes);
    memset(end, 0, size - HEAD_SIZE - changes.length);
    struct head head = {changes.length, *progress, sum(journal, changes.bytes, changes.length)};
    encode_head(journal, BATCH_MAGIC, &head, journal->batch);

    journal->offset += size;
    return (struct journal_write){journal->segments[journal->current].file, journal->batch, size,
                                  journal->offset - size};
}

void journal_rotate(struct journal *journal)
{
    journal->current = !journal->current;
    journal->offset = JOURNAL_BLOCK;
}
