// What all of a node's cores agree on about its store.
#pragma once

#include "core/access/tokens.h"
#include "core/ids.h"
#include "core/names/catalog.h"
#include "core/ranges/map.h"

struct charter {
    uint64_t store_id;
    uint64_t seed; // of the hash; secret, so that nobody can aim names at one slot
    struct folder folder;
    struct id_layout ids;
    uint64_t first_worker; // shard 0's; the others follow
    uint64_t last_worker;
    uint64_t id_floor_ms; // a restore sets it: every new ID is from a later millisecond
    unsigned shard_count;
    // The steward replaces these. It frees the old one after a tour of the cores.
    struct map *_Atomic map;
    struct catalog *_Atomic catalog;
    struct tokens *_Atomic tokens;
};
