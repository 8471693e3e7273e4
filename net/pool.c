#include "net/pool.h"

#include "core/memory.h"

#include <assert.h>
#include <stdlib.h>

enum {
    IDLE_CHUNKS_MOST = 32
};

// Aligned to its size, so that a request's address tells its chunk.
struct chunk {
    struct link link;
    size_t users; // its requests, and the pool while it is the current one
};

static void let_go(struct pool *pool, struct chunk *chunk)
{
    if (--chunk->users > 0)
        return;
    pool->size -= POOL_CHUNK_SIZE;
    if (pool->idle_count == IDLE_CHUNKS_MOST) {
        free(chunk);
        return;
    }
    list_push_front(&pool->idle, &chunk->link);
    pool->idle_count++;
}

static void next_chunk(struct pool *pool)
{
    if (pool->current != NULL)
        let_go(pool, pool->current);
    pool->current = list_pop(&pool->idle);
    if (pool->current == NULL)
        pool->current = allocate_aligned(POOL_CHUNK_SIZE, POOL_CHUNK_SIZE);
    else
        pool->idle_count--;
    pool->current->users = 1;
    pool->next = (char *)(pool->current + 1);
    pool->size += POOL_CHUNK_SIZE;
}

struct request *pool_begin(struct pool *pool, size_t bytes_most)
{
    assert(bytes_most <= POOL_BYTES_MOST);
    if (pool->current == NULL ||
        (size_t)(pool->next - (char *)pool->current) + sizeof(struct request) + bytes_most >
            POOL_CHUNK_SIZE)
        next_chunk(pool);
    return (struct request *)(void *)pool->next;
}

void pool_take(struct pool *pool, struct request *request, size_t bytes)
{
    pool->next = request->bytes + round_up(bytes, _Alignof(struct request));
    pool->current->users++;
}

void pool_give_back(struct pool *pool, struct request *request)
{
    char *address = (char *)request;
    let_go(pool, (struct chunk *)(void *)(address - (uintptr_t)address % POOL_CHUNK_SIZE));
}

void pool_close(struct pool *pool)
{
    free(pool->current);
    for (struct chunk *chunk; (chunk = list_pop(&pool->idle)) != NULL;)
        free(chunk);
}
