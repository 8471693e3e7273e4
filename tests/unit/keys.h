// Keys with a hash of the test's choosing, and requests as a core would make them.
#pragma once

#include "core/key.h"
#include "core/record.h"
#include "core/request.h"
#include "tests/unit/unit.h"

// Writes the key of the name that is `number` in decimal.
static inline struct text numbered_key(char key[KEY_MOST], uint64_t hash, unsigned number)
{
    char *name = key_begin(key, 0, TEXT(""));
    store_be64(key + KEY_HASH_AT, hash);
    return (struct text){key, (size_t)(name - key + sprintf(name, "%u", number))};
}

// A good hash of a number.
static inline uint64_t scatter(uint64_t number)
{
    return random_next(&number);
}

// With room for any answer. The caller frees it.
static inline struct request *new_request(enum op op, struct text key, const char *owner)
{
    struct request *request = malloc(sizeof *request + KEY_MOST + RECORD_MOST);
    require(request);
    *request = (struct request){.op = op, .key_length = key.length, .count = 1};
    text_copy(request->bytes, key);
    request->hash = key.length > 0 ? key_hash(key) : 0;
    request_set_holder(request, text_of(owner), TEXT(""));
    return request;
}
