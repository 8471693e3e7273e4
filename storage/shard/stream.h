// All that a shard has in a range, as entries for another shard to journal: first what RocksDB has,
// in pieces that a helper reads, and then the live table's changes as they become durable. The
// tables are the backlog, so it takes no memory of its own. On the shard's thread.
//
// A key's last entry in the stream is its present value. For that, a table that is frozen meanwhile
// is kept until its changes to the part already copied have followed, and no piece is read between
// a freeze and the end of that. Changes to the rest come later, from RocksDB.
#pragma once

#include "core/ranges/handover.h"
#include "storage/books/books.h"

struct stream {
    struct guest *guest;
    struct books *books;
    struct interval interval;
    bool started;
    bool failed;
    size_t tail;    // in the frozen table while the books keep that, and else in the live one
    size_t old_end; // of the live table's changes from before the stream, which keep to its rate

    struct task task;
    bool reading; // a helper has the piece
    bool stale;   // it is being read for a stream that has been closed
    struct piece {
        struct interval interval; // to be read; afterwards, what is left of it
        bool standing;            // it is of the holds and intents, which come first
        bool last;
        uint64_t entries_most;
        enum status status;
        char *entries;
        size_t length;
        size_t capacity;
    } piece;
    size_t piece_taken;
    uint64_t cursor; // the first hash that is in no piece yet
    bool standing_copied;
    bool all_copied;
};

void stream_open(struct stream *stream, struct interval interval);
void stream_close(struct stream *stream);
// Lets go of the frozen table at once.
void stream_fail(struct stream *stream);

// As the dock's.
size_t stream_read(struct stream *stream, char *cargo, uint64_t copy_most, uint64_t *entries);
enum stream_state stream_state(const struct stream *stream);

void stream_note_freeze(struct stream *stream);
// How much of the frozen table it is done with, up to PACE_WHOLE.
unsigned stream_pace(const struct stream *stream);
