// Runs the jobs that work on the store's files, backups and purges, as the steward's deputy. No
// move runs beside them. On the steward's thread, but for the steps that it gives to a helper.
//
//   a backup                                                       the shards
//   open     the folder is looked at
//   quiet    until no shard has a saga left                        start no saga
//   cut      each names its last batch                             likewise, and are pinned
//   stage    a checkpoint, and the journals up to the cuts         are pinned
//   ship     that is checked and copied
//
//   a purge
//   wipe     each shard spills twice, and weeds its deadlines
//   rewrite  RocksDB compacts everything
#pragma once

#include "storage/store.h"

// Removes what a backup that was cut short has left. Free the result with keeper_free.
MUST_CHECK enum status keeper_new(struct store *store, struct deputy **deputy, struct fault *fault);
void keeper_free(struct deputy *deputy);
