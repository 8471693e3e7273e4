// Memory for one core's requests. They are cut one after another from chunks, so that they cost no
// allocation each and lie in the order in which they are worked on. On that core's thread.
#pragma once

#include "core/list.h"
#include "core/request.h"

#define POOL_CHUNK_SIZE (32 * KIB)
#define POOL_BYTES_MOST (POOL_CHUNK_SIZE - KIB) // after one request

struct chunk;

// All zeroes is an empty pool.
struct pool {
    struct chunk *current;
    char *next;
    struct list idle;
    size_t idle_count;
    size_t size; // of the chunks in use
};

// Shows where the next request goes, with room for `bytes_most` after it...
struct request *pool_begin(struct pool *pool, size_t bytes_most);
// ...and takes it, with as many as it needed.
void pool_take(struct pool *pool, struct request *request, size_t bytes);

void pool_give_back(struct pool *pool, struct request *request);
void pool_close(struct pool *pool);
