// How a store keeps its namespaces. Blocks.
#pragma once

#include "core/charter.h"
#include "core/names/catalog.h"

// Refuses a catalog that is missing, damaged or another store's.
MUST_CHECK enum status catalog_file_read(const char *folder, const struct charter *charter,
                                         struct catalog **catalog, struct fault *fault);

// Replaces it whole, and durably.
MUST_CHECK enum status catalog_file_write(const char *folder, const struct charter *charter,
                                          const struct catalog *catalog, struct fault *fault);
