#include "core/key.h"

#include "core/hash.h"

uint64_t key_finish(char *key, size_t length, uint64_t seed)
{
    uint64_t hash = hash_bytes(key + KEY_NAMESPACE_AT, length - KEY_NAMESPACE_AT, seed);
    store_be64(key + KEY_HASH_AT, hash);
    return hash;
}

struct text key_qualify(char key[KEY_QUALIFIED_MOST], struct text holder, enum facet facet,
                        struct text qualifier)
{
    char *end = text_copy(key, holder);
    key[KEY_FACET_AT] = (char)facet;
    *end++ = '\0'; // which no name holds
    return (struct text){key, (size_t)(text_copy(end, qualifier) - key)};
}
