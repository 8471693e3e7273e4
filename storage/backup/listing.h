// What a folder holds. Blocks.
#pragma once

#include "storage/file.h"

typedef enum status listing_visitor(void *context, const char *name, struct fault *fault);

// Calls `visit` for each name, in order, until it fails. It may change the folder.
MUST_CHECK enum status listing_visit(const char *folder, listing_visitor *visit, void *context,
                                     struct fault *fault);

// Removes a folder with all that is in it, unless there is none. It follows no link.
MUST_CHECK enum status listing_remove(const char *folder, struct fault *fault);

// Whether the name is the prefix, decimal digits and the suffix.
bool listing_number(const char *name, const char *prefix, const char *suffix, uint64_t *number);
bool listing_ends_with(const char *name, const char *suffix);
