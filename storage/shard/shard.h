// A shard: the batch loop that makes its desk's decisions durable before they are told (P2), and
// keeps its chores going. One core runs it, through its guest, and no other thread touches it.
#pragma once

#include "core/report.h"
#include "storage/shard/port.h"

enum shard_state {
    SHARD_SERVING,
    SHARD_FAILED,  // it grants nothing until it has recovered from disk, which it keeps trying
    SHARD_DAMAGED, // it stays out of service (P7)
};

struct shard {
    struct guest guest;
    const struct charter *charter;
    unsigned number;
    enum shard_state state;
    struct fault problem; // why it is out of service
    struct clock clock;
    bool resuming;
    bool clock_started;
    bool leap_logged;
    struct instant now;
    uint64_t spills;

    struct task write;
    size_t write_length; // 0 unless one is in flight
    struct list writing; // the requests that wait for it
    bool was_writing;    // when the last turn ended
    struct journal_use journal_use;
    bool successor_due;
    uint64_t last_write_us;
    uint64_t stalled_since_us; // 0 unless requests wait for room

    struct task chore_task;
    enum chore chore;        // under way
    enum chore failed_chore; // the last that did not succeed
    enum status chore_status;
    struct fault chore_fault;
    bool chore_failing;
    unsigned fill_at_chore_start;
    uint64_t next_chore_us;

    struct desk desk;
    struct port port;
    struct books books;
};

struct shard *shard_new(const char *journal_folder, struct db *db, const struct charter *charter,
                        unsigned number, struct books_sizes sizes, struct limiter *limiter);
void shard_free(struct shard *shard);

// Replays the journal, before the shard has a host. Blocks. If it fails, the shard is out of
// service and `problem` says why.
MUST_CHECK enum status shard_recover(struct shard *shard);
