// A shard's state apart from its records, as of one batch. Each batch carries it, and so does the
// marker. It is stored as 16 little-endian words, in the order of the members; the rest are 0.
#pragma once

#include "core/bytes.h"
#include "core/ledger.h"

struct progress {
    uint64_t sequence; // of the batch; the first is 1
    uint64_t id_ceiling;
    uint64_t clock_ms;
    struct tally tally;
};

enum {
    PROGRESS_SIZE = 128
};
_Static_assert(sizeof(struct progress) <= PROGRESS_SIZE, "the format has no room for more");

// For structs whose members are all uint64_t. Each returns the byte after the `stored_size` ones.
static inline char *store_words(char *to, size_t stored_size, const void *words, size_t size)
{
    memset(to, 0, stored_size);
    for (size_t i = 0; i < size / sizeof(uint64_t); i++) {
        uint64_t word;
        memcpy(&word, (const char *)words + i * sizeof word, sizeof word);
        store_le64(to + i * sizeof word, word);
    }
    return to + stored_size;
}

static inline const char *load_words(const char *from, size_t stored_size, void *words, size_t size)
{
    for (size_t i = 0; i < size / sizeof(uint64_t); i++) {
        uint64_t word = load_le64(from + i * sizeof word);
        memcpy((char *)words + i * sizeof word, &word, sizeof word);
    }
    return from + stored_size;
}
