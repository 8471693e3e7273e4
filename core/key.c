#include "core/key.h"

#include "core/hash.h"

uint64_t key_finish(char *key, size_t length, uint64_t seed)
{
    uint64_t hash = hash_bytes(key + KEY_NAMESPACE_AT, length - KEY_NAMESPACE_AT, seed);
    store_be64(key + KEY_HASH_AT, hash);
    return hash;
}

struct text key_qualify(char key[KEY_MOST], struct text holder, enum facet facet,
                        struct text qualifier)
{
    struct text name = key_name(holder);
    char *end = text_copy(key, text_between(holder.bytes, name.bytes));
    key[KEY_FACET_AT] = (char)facet;
    for (uint64_t half = 0; half < 2; half++) {
        uint64_t seed = hash_bytes(name.bytes, name.length, key_hash(holder) + half);
        end = store_be64(end, hash_bytes(qualifier.bytes, qualifier.length, seed));
    }
    return text_between(key, end);
}
