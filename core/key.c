#include "core/key.h"

#include "core/hash.h"

uint64_t key_finish(char *key, size_t length, uint64_t seed)
{
    uint64_t hash = hash_bytes(key + KEY_NAMESPACE_AT, length - KEY_NAMESPACE_AT, seed);
    store_be64(key + KEY_HASH_AT, hash);
    return hash;
}
