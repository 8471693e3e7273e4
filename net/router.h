// Gets a core's requests to their shards. On that core's thread.
#pragma once

#include "core/host.h"
#include "core/request.h"
#include "net/node.h"

struct router {
    const struct node *node;
    unsigned core;
    uint64_t sent;
    struct guest *guests[LIMIT_CORES]; // by shard; NULL where another core runs it
    struct list outboxes[LIMIT_CORES]; // by core, newest first; the reactor posts them
};

static inline void router_send(struct router *router, struct request *request, unsigned shard)
{
    router->sent++;
    request->core = (uint16_t)router->core;
    request->shard = (uint16_t)shard;
    if (router->guests[shard] != NULL)
        list_push(&router->guests[shard]->inbox, &request->link);
    else
        list_push_front(&router->outboxes[node_core_of(router->node, shard)], &request->link);
}
