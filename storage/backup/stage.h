// A backup in the making: a whole store inside the store, whose sorted files are hard links. Once
// it has been filled, the shards owe it nothing, and it can be copied at leisure. Blocks.
#pragma once

#include "storage/backup/shelf.h"
#include "storage/store.h"

// `cuts` has the last batch of each shard. They must have been pinned since they wrote it.
MUST_CHECK enum status stage_fill(const struct store *store, const uint64_t *cuts,
                                  struct fault *fault);

// Checks it as a store, and puts it on the shelf.
MUST_CHECK enum status stage_ship(const struct store *store, struct shelf *shelf,
                                  struct fault *fault);

MUST_CHECK enum status stage_remove(const struct store *store, struct fault *fault);
