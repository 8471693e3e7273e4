// Fixed-width numbers at any alignment. Formats are little-endian, but for keys, which must sort.
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#define DEFINE_ACCESSORS(order, bits)                                                              \
    static inline uint##bits##_t load_##order##bits(const void *from)                              \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        memcpy(&value, from, sizeof value);                                                        \
        return order##bits##toh(value);                                                            \
    }                                                                                              \
    static inline char *store_##order##bits(void *to, uint##bits##_t value)                        \
    {                                                                                              \
        value = hto##order##bits(value);                                                           \
        return (char *)memcpy(to, &value, sizeof value) + sizeof value;                            \
    }

// Each store_ returns the byte after the number.
DEFINE_ACCESSORS(le, 16)
DEFINE_ACCESSORS(le, 32)
DEFINE_ACCESSORS(le, 64)
DEFINE_ACCESSORS(be, 16)
DEFINE_ACCESSORS(be, 64)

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
