// Where requests wait while a record of theirs is read from RocksDB. On the shard's thread.
//
// A gate stands for one hash. Every later request for that hash queues behind the first, so nothing
// changes under a read, two claims cannot both hear "absent" (P1), and the order is kept.
#pragma once

#include "core/host.h"
#include "core/request.h"
#include "storage/db.h"

enum {
    GATE_BUCKETS = 2048,
    GATE_READS_MOST = 256,
};

// What RocksDB holds for one key.
struct reading {
    struct reading *next;
    char *value;
    size_t value_length;
    size_t key_length;
    char key[];
};

struct gate {
    struct task task; // its link is also the one for the list of open gates
    struct gate *next_in_bucket;
    struct gates *gates;
    uint64_t hash;
    struct list queue;        // of requests
    struct reading *readings; // for the first of them, newest first
    enum status status;       // of the newest reading
};

struct gates {
    struct guest *guest;
    struct db *db;
    unsigned shard;
    size_t count;
    size_t reads_under_way;
    uint64_t reads;
    struct list open; // gates whose first request can be decided now
    _Atomic bool failure_logged;
    struct gate *buckets[GATE_BUCKETS];
};

static inline struct gate *gates_find(const struct gates *gates, uint64_t hash)
{
    struct gate *gate = gates->buckets[hash % GATE_BUCKETS];
    while (gate != NULL && gate->hash != hash)
        gate = gate->next_in_bucket;
    return gate;
}

struct gate *gates_add(struct gates *gates, uint64_t hash);
void gates_remove(struct gate *gate);

struct reading *reading_new(struct text key);

// Starts the read. The gate joins the open ones when it has ended.
void gate_read(struct gate *gate, struct reading *reading);

// NULL if the key has not been read.
const struct reading *gate_reading(const struct gate *gate, struct text key);
void gate_forget(struct gate *gate);
