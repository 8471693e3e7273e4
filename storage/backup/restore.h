// Makes a store from a backup. It is closed, and its IDs are above any that the lost store may have
// issued (P5). On the main thread; blocks.
#pragma once

#include "storage/backup/shelf.h"

// The folder must be empty or new. It is a store only once this has succeeded.
MUST_CHECK enum status restore_backup(const char *folder, const struct backup *backup,
                                      uint64_t now_ms, struct fault *fault);
