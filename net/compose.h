// Makes the request for one of a call's names: folds it, hashes it, and gives it what its shard
// needs to know of the namespace's policy. On the connection's core.
#pragma once

#include "net/session.h"

struct composer {
    struct pool *pool;
    const struct charter *charter;
    const struct call *call;
    bool is_deal;
    size_t size; // of the last request's bytes
};

// The request has been taken from the pool. It is `done` if it needs no shard.
struct request *compose_request(struct composer *composer, const struct call_name *name,
                                enum step step);

// Hashes a request anew, after its name has been changed.
void compose_aim(const struct charter *charter, const struct space *space, struct request *request);

// Sets the request's `barred`, by what policy says of a name.
void compose_check(const struct charter *charter, const struct space *space,
                   struct request *request, struct text name);
