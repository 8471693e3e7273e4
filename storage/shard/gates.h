// Where requests wait while a record of theirs is read from RocksDB, or a saga holds their hash. On
// the shard's thread.
//
// A gate stands for one hash. Every later request for that hash queues behind the first, so nothing
// changes under a read, two claims cannot both hear "absent" (P1), and the order is kept.
#pragma once

#include "core/host.h"
#include "core/index.h"
#include "core/request.h"
#include "storage/books/db.h"

enum {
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

static inline struct text reading_key(const struct reading *reading)
{
    return (struct text){reading->key, reading->key_length};
}

struct gate {
    struct indexed hash;
    struct task task; // its link is also the one for the list of open gates
    struct gates *gates;
    bool void_readings;       // its range has been sealed since they were begun
    bool parked;              // neither reading nor open
    struct list queue;        // of requests
    struct reading *readings; // for the first of them, newest first
    enum status status;       // of the newest reading
};

struct gates {
    struct guest *guest;
    struct db *db;
    unsigned shard;
    size_t reads_under_way;
    uint64_t reads;
    struct list open; // gates whose first request can be decided now
    _Atomic bool failure_logged;
    struct index index;
};

static inline struct gate *gates_find(const struct gates *gates, uint64_t hash)
{
    return index_find(&gates->index, hash);
}

// A new gate is parked.
struct gate *gates_add(struct gates *gates, uint64_t hash);
void gates_remove(struct gate *gate);

// Has a gate join the open ones, if it is parked.
void gate_wake(struct gate *gate);

// Takes an open gate, or returns NULL.
struct gate *gates_next(struct gates *gates);

struct reading *reading_new(struct text key);

// Starts the read. The gate joins the open ones when it has ended.
void gate_read(struct gate *gate, struct reading *reading);

// NULL if the key has not been read.
const struct reading *gate_reading(const struct gate *gate, struct text key);
void gate_forget(struct gate *gate);
