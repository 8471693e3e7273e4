// How a store keeps its tokens: tokens.json, which has the store's `id`, and `tokens`. A store
// without the file has none. Blocks.
#pragma once

#include "core/charter.h"

// Gives the set that is to follow the charter's. Refuses a file that is damaged or another store's.
MUST_CHECK enum status token_file_read(const char *folder, const struct charter *charter,
                                       struct tokens **tokens, struct fault *fault);

// Replaces it whole, and durably.
MUST_CHECK enum status token_file_write(const char *folder, const struct charter *charter,
                                        const struct tokens *tokens, struct fault *fault);
