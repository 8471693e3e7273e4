// Gets a core's requests to their shards. On that core's thread.
#pragma once

#include "core/host.h"
#include "core/request.h"
#include "net/node.h"

struct router {
    const struct node *node;
    const struct map *map; // the charter's, as of the last tour
    unsigned core;
    bool stirred; // one of this core's guests has been given something since its last turn began
    struct guest *guests[LIMIT_CORES + 1]; // by shard; NULL where another core runs it
    struct list outboxes[LIMIT_CORES];     // by core, newest first; the reactor posts them
};

static inline void router_send(struct router *router, struct request *request, unsigned shard)
{
    request->shard = (uint16_t)shard;
    router->stirred |= router->guests[shard] != NULL;
    if (router->guests[shard] != NULL)
        guest_deliver(router->guests[shard], request);
    else
        list_push_front(&router->outboxes[node_core_of(router->node, shard)], &request->link);
}

static inline void router_send_by_hash(struct router *router, struct request *request)
{
    router_send(router, request, map_find(router->map, request->hash)->shard);
}
