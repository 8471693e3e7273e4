// Reads all of a store that no daemon is serving, and changes nothing. Blocks.
#pragma once

#include "storage/backup/throttle.h"
#include "storage/store.h"

// What its shards have come to, journals included.
struct check {
    struct tally tally;
    uint64_t id_ceiling; // the highest
    uint64_t clock_ms;   // the latest
};

// The fault names the first file that is damaged. `store` is as store_open left it, and afterwards
// has its map.
MUST_CHECK enum status check_store(struct store *store, struct check *check,
                                   struct throttle *throttle, struct fault *fault);
MUST_CHECK enum status check_folder(const char *folder, struct check *check,
                                    struct throttle *throttle, struct fault *fault);
