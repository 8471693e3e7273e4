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
