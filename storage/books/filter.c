#include "storage/books/filter.h"

#include "core/base.h"
#include "core/bytes.h"
#include "core/memory.h"

#define BLOCK_SIZE (FILTER_BLOCK_WORDS * sizeof(uint64_t))

enum {
    PREFETCH_AHEAD = 32
};

static size_t held_size(const struct filter *filter)
{
    return (filter->end_block - filter->first_block) * BLOCK_SIZE;
}

static void open_blocks(struct filter *filter, size_t block_count, size_t first, size_t end)
{
    *filter = (struct filter){.block_count = block_count, .first_block = first, .end_block = end};
    filter->words = allocate_pages(held_size(filter));
}

void filter_open(struct filter *filter, size_t size)
{
    size_t block_count = max_u64(min_u64(size / BLOCK_SIZE, UINT32_MAX), FILTER_PARTS);
    open_blocks(filter, block_count, 0, block_count);
}

void filter_open_part(struct filter *part, const struct filter *whole, unsigned index)
{
    size_t count = whole->block_count;
    open_blocks(part, count, count * index / FILTER_PARTS, count * (index + 1) / FILTER_PARTS);
}

void filter_close(struct filter *filter)
{
    free_pages((void *)filter->words, held_size(filter));
}

// By the hash's low bits, since a shard's ranges may all share their high ones.
static size_t block_of(const struct filter *filter, uint64_t hash)
{
    return ((hash & UINT32_MAX) * filter->block_count) >> 32;
}

// NULL where a part does not hold the block.
static _Atomic uint64_t *words_of(const struct filter *filter, uint64_t hash)
{
    size_t block = block_of(filter, hash);
    if (block < filter->first_block || block >= filter->end_block)
        return NULL;
    return filter->words + (block - filter->first_block) * FILTER_BLOCK_WORDS;
}

// Six bits for each word, to which all of the hash contributes.
static uint64_t bit_numbers(uint64_t hash)
{
    return ((hash ^ hash >> 32) * 0x9e3779b97f4a7c15U) >> 16;
}

void filter_prefetch(const struct filter *filter, uint64_t hash)
{
    __builtin_prefetch((void *)&filter->words[block_of(filter, hash) * FILTER_BLOCK_WORDS]);
}

bool filter_may_contain(const struct filter *filter, uint64_t hash)
{
    if (!atomic_load_explicit(&filter->ready, memory_order_acquire))
        return true;
    _Atomic uint64_t *words = &filter->words[block_of(filter, hash) * FILTER_BLOCK_WORDS];
    uint64_t bits = bit_numbers(hash);
    uint64_t all = 1;
#pragma GCC unroll 8
    for (unsigned i = 0; i < FILTER_BLOCK_WORDS; i++, bits >>= 6)
        all &= atomic_load_explicit(&words[i], memory_order_relaxed) >> (bits % 64);
    return all;
}

static uint64_t hash_at(const void *hashes, size_t index)
{
    return load_le64((const char *)hashes + index * sizeof(uint64_t));
}

void filter_add(struct filter *filter, const void *hashes, size_t count)
{
    for (size_t next = 0; next < count + PREFETCH_AHEAD; next++) {
        if (next < count)
            __builtin_prefetch((void *)words_of(filter, hash_at(hashes, next)), 1);
        if (next < PREFETCH_AHEAD)
            continue;
        uint64_t hash = hash_at(hashes, next - PREFETCH_AHEAD);
        _Atomic uint64_t *words = words_of(filter, hash);
        if (words == NULL)
            continue;
        uint64_t bits = bit_numbers(hash);
#pragma GCC unroll 8
        for (unsigned i = 0; i < FILTER_BLOCK_WORDS; i++, bits >>= 6) {
            // There is one writer, so this need not be one atomic step.
            uint64_t word = atomic_load_explicit(&words[i], memory_order_relaxed);
            atomic_store_explicit(&words[i], word | UINT64_C(1) << (bits % 64),
                                  memory_order_relaxed);
        }
    }
}

void filter_replace_part(struct filter *whole, const struct filter *part)
{
    _Atomic uint64_t *to = whole->words + part->first_block * FILTER_BLOCK_WORDS;
    for (size_t i = 0; i < held_size(part) / sizeof *to; i++)
        atomic_store_explicit(&to[i], atomic_load_explicit(&part->words[i], memory_order_relaxed),
                              memory_order_relaxed);
}
