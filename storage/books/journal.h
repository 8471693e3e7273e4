// A shard's journal: two segments, written in turn, one for each of its two tables (P2).
//
// A segment is a label block and then batches, each starting on a block. It is written from its
// start again only once all its batches are in RocksDB. The label and each batch open with a head:
//
//   magic:8  store:le64  shard:le64  length:le64  progress:128  payload-sum:le64  head-sum:le64
//
// A batch's length is that of the table entries after its head; the label's is the segment's.
// Sums are seeded with the store's secret, so that a name or an owner cannot pose as a head.
//
// The shard's thread makes batches. All else blocks, and runs at start or on a helper.
#pragma once

#include "core/charter.h"
#include "storage/books/progress.h"
#include "storage/file.h"

#define JOURNAL_BLOCK (4 * KIB)
#define JOURNAL_BATCH_MOST (256 * KIB) // with its head

struct segment {
    struct path path;
    int file;
    size_t size;
};

struct journal {
    const struct charter *charter;
    unsigned shard;
    bool only_reads;
    struct segment segments[2];
    unsigned current;
    size_t offset; // of the next batch
    char *batch;   // the one being written
};

struct journal_write {
    int file;
    const char *bytes;
    size_t length;
    size_t offset;
};

// Names the files, and opens none.
void journal_start(struct journal *journal, const char *folder, const struct charter *charter,
                   unsigned shard);
void journal_close(struct journal *journal);

// Makes a segment empty and `size` bytes long, and opens it.
MUST_CHECK enum status journal_prepare(struct journal *journal, unsigned segment, size_t size,
                                       struct fault *fault);
// Opens both segments, or opens them anew, and checks their labels.
MUST_CHECK enum status journal_open(struct journal *journal, struct fault *fault);

// The lowest sequence that a segment starts with, or 0. Every batch before it went to RocksDB.
MUST_CHECK enum status journal_oldest(struct journal *journal, uint64_t *sequence,
                                      struct fault *fault);

struct journal_reader {
    enum status (*batch)(struct journal_reader *reader, unsigned segment,
                         const struct progress *progress, struct text changes, struct fault *fault);
};

// Hands over each batch after `sequence` in order, makes them durable, and readies the journal to
// go on after the last. STATUS_DAMAGED if any that was acknowledged may be missing.
MUST_CHECK enum status journal_replay(struct journal *journal, uint64_t sequence,
                                      struct journal_reader *reader, struct fault *fault);

// Hands over the batches after one sequence up to another, of a journal that its shard has open and
// goes on writing. They must be durable, and the shard pinned. It opens the segments itself.
MUST_CHECK enum status journal_read_live(struct journal *journal, uint64_t after, uint64_t last,
                                         struct journal_reader *reader, struct fault *fault);

// The write that gives the current segment its label.
struct journal_write journal_label(struct journal *journal, size_t size);

// The most changes that the next batch can hold and still leave a block for a successor.
size_t journal_room(const struct journal *journal);
bool journal_is_full(const struct journal *journal);

// The write that makes a batch durable. No other may be made until it has ended.
struct journal_write journal_append(struct journal *journal, const struct progress *progress,
                                    struct text changes);

// Goes on at the start of the other segment.
void journal_rotate(struct journal *journal);
