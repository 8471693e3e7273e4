// The keys of a shard's table and column family. Any thread.
//
//   a name's data   'N'  hash:be64  facet:u8  namespace:be16  tenant-length:u8  tenant  name
//   saved hashes    'S'  slice:be16  sequence:be64  part:be64
//   the marker      'Z'
//
// So all that belongs to a name sorts under its hash, and a range is one interval of keys.
#pragma once

#include "core/bytes.h"
#include "core/limits.h"
#include "core/text.h"

enum key_kind {
    KEY_NAME = 'N',
    KEY_SUMMARY = 'S',
    KEY_MARKER = 'Z',
};

// Which of a name's records a key is for.
enum facet {
    FACET_HOLDER = 0,
};

enum {
    KEY_HASH_AT = 1,
    KEY_FACET_AT = 9,
    KEY_NAMESPACE_AT = 10,
    KEY_TENANT_AT = 13,
    KEY_MOST = KEY_TENANT_AT + LIMIT_TENANT + LIMIT_NAME,
};

static inline uint64_t key_hash(struct text key)
{
    return load_be64(key.bytes + KEY_HASH_AT);
}

static inline struct text key_name(struct text key)
{
    size_t start = KEY_TENANT_AT + (size_t)(unsigned char)key.bytes[KEY_TENANT_AT - 1];
    return (struct text){key.bytes + start, key.length - start};
}

// Writes a holder's key but for its hash and name, and returns where the folded name goes.
static inline char *key_begin(char *key, uint16_t namespace, struct text tenant)
{
    key[0] = KEY_NAME;
    key[KEY_FACET_AT] = FACET_HOLDER;
    *store_be16(key + KEY_NAMESPACE_AT, namespace) = (char)tenant.length;
    return text_copy(key + KEY_TENANT_AT, tenant);
}

// Hashes the key's namespace, tenant and name with the store's seed, and writes the hash in.
uint64_t key_finish(char *key, size_t length, uint64_t seed);
