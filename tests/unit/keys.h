// Keys with a hash of the test's choosing, and requests as a core would make them.
#pragma once

#include "core/claims/record.h"
#include "core/key.h"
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

// Gives a request empty terms, after its holder.
static inline struct terms *add_terms(struct request *request)
{
    request->terms_at = KEY_MOST + RECORD_MOST - (KEY_MOST + RECORD_MOST) % _Alignof(struct terms);
    return memset(request_terms(request), 0, sizeof(struct terms));
}

// With room for any answer and any terms. The caller frees it.
static inline struct request *new_request(enum op op, struct text key, const char *owner)
{
    struct request *request = malloc(sizeof *request + KEY_MOST + RECORD_MOST +
                                     sizeof(struct terms) + LIMIT_CLIENT + LIMIT_KEY + LIMIT_OWNER);
    require(request);
    *request = (struct request){
        .op = op, .step = command_by_op(op)->step, .key_length = key.length, .count = 1};
    text_copy(request->bytes, key);
    request->hash = key.length > 0 ? key_hash(key) : 0;
    request_set_holder(request, text_of(owner), TEXT(""));
    if (request->step > STEP_CLAIM)
        add_terms(request);
    return request;
}
