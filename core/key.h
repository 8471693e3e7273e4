// The keys of a shard's table and column family. Any thread.
//
//   a name's data   'N'  hash:be64  facet:u8  namespace:be16  tenant-length:u8  tenant  name
//   deadlines       'D'  tick:be64  sequence:be64  part:be64
//   what stands     'O'
//   saved hashes    'S'  slice:be16  sequence:be64  part:be64
//   the marker      'Z'
//
// So all that belongs to a name sorts under its hash, and a range is one interval of keys. These
// are in tables and journals too, and in RocksDB only inside the value of 'O':
//
//   a hold          'H'  hash:be64
//   an intent       'I'  hash:be64  saga:be64
//   a handover      'M'  side:be64
//   a plot          'P'  start:be64
#pragma once

#include "core/bytes.h"
#include "core/interval.h"
#include "core/limits.h"
#include "core/text.h"

enum key_kind {
    KEY_DEADLINES = 'D',
    KEY_HOLD = 'H',
    KEY_INTENT = 'I',
    KEY_HANDOVER = 'M',
    KEY_NAME = 'N',
    KEY_STANDING = 'O',
    KEY_PLOT = 'P',
    KEY_SUMMARY = 'S',
    KEY_MARKER = 'Z',
};

// Which of a name's records a key is for.
enum facet {
    FACET_HOLDER = 0,
    FACET_GROUP = 1, // of look-alikes; it has no name
    // In these a digest of the name and a qualifier takes the name's place, so that they can
    // outlast its erasure.
    FACET_RETRY = 2,  // the KEY
    FACET_FATE = 3,   // the id of a keyed reservation that was confirmed, and has since gone
    FACET_SUFFIX = 4, // the owner, and the number of digits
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

// Whether it belongs to its hash, and so moves with its range.
static inline bool key_moves(struct text key)
{
    return key.bytes[0] == KEY_NAME || key.bytes[0] == KEY_HOLD || key.bytes[0] == KEY_INTENT;
}

static inline uint16_t key_namespace(struct text key)
{
    return load_be16(key.bytes + KEY_NAMESPACE_AT);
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

// Writes the key of another facet of a holder's name.
struct text key_qualify(char key[KEY_MOST], struct text holder, enum facet facet,
                        struct text qualifier);

// Hashes the key's namespace, tenant and name with the store's seed, and writes the hash in.
uint64_t key_finish(char *key, size_t length, uint64_t seed);

// The keys of names in an interval of hashes are from one of these up to the other.
struct key_bounds {
    char start[KEY_FACET_AT + 1];
    char end[KEY_FACET_AT + 1];
};

static inline struct key_bounds key_bounds(struct interval interval)
{
    struct key_bounds bounds = {{KEY_NAME}, {KEY_NAME}};
    store_be64(bounds.start + KEY_HASH_AT, interval.start);
    *store_be64(bounds.end + KEY_HASH_AT, interval.last) = (char)0xff;
    return bounds;
}
