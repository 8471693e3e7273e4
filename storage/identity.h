// store.json: what makes a folder a store, and all that must never change about it. Blocks.
#pragma once

#include "core/charter.h"

enum {
    STORE_FORMAT = 1
};

struct identity {
    struct charter charter; // it has no shards until the first start
    char unicode[U_MAX_VERSION_STRING_LENGTH];
    uint64_t folding; // the digest
    uint64_t created_ms;
    unsigned laid_out; // how many shards have whole files, and so may have granted names
};

// Completes the identity of a new store, whose ID layout and workers the caller has set.
MUST_CHECK enum status identity_invent(struct identity *identity, uint64_t now_ms,
                                       struct fault *fault);

// Refuses a store that this program cannot honour.
MUST_CHECK enum status identity_read(const char *path, struct identity *identity,
                                     struct fault *fault);
MUST_CHECK enum status identity_write(const char *path, const struct identity *identity,
                                      struct fault *fault);
