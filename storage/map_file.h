// map.json: where a single node keeps its map. Blocks.
#pragma once

#include "core/charter.h"

// Refuses a map that is missing, damaged or another store's. The caller frees it, also on failure.
MUST_CHECK enum status map_file_read(const char *folder, const struct charter *charter,
                                     struct map **map, struct fault *fault);

// Replaces it whole, and durably. If it fails, it may have done so all the same.
MUST_CHECK enum status map_file_write(const char *folder, const struct charter *charter,
                                      const struct map *map, struct fault *fault);
