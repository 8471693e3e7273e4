// What a client can know of a name without folding it: enough to tell that two spellings are
// different names under every folding rule, or else that they may be one. Any thread.
#pragma once

#include "core/text.h"

struct sketch {
    uint64_t bits;
    uint64_t known; // which of them
};

// A stem has the sketch of every name that CLAIMSUFFIX makes of it.
struct sketch sketch_of(struct text spelling);

static inline bool sketch_may_match(struct sketch a, struct sketch b)
{
    return !((a.bits ^ b.bits) & a.known & b.known);
}

// May match whatever either of the two may.
static inline struct sketch sketch_merge(struct sketch a, struct sketch b)
{
    return (struct sketch){a.bits, a.known & b.known & ~(a.bits ^ b.bits)};
}

static inline uint64_t sketch_hash_in(uint64_t hash, unsigned char byte)
{
    hash ^= byte;
    return random_next(&hash);
}
