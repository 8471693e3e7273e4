// The last step of a purge: RocksDB rewrites all that it has, so that what was deleted is in none
// of its files. Blocks.
#pragma once

#include "storage/backup/throttle.h"
#include "storage/store.h"

MUST_CHECK enum status rewrite_archives(const struct store *store, struct throttle *throttle,
                                        struct fault *fault);
