// Files as backups know them: by the 128-bit XXH3 of their bytes. Blocks.
#pragma once

#include "storage/backup/throttle.h"

#include <stdbool.h>

enum {
    CONTENT_DIGITS = 32
};

struct content {
    char digest[CONTENT_DIGITS + 1];
    uint64_t size;
};

bool content_is_digest(const char *name);

MUST_CHECK enum status content_measure(const char *path, struct content *content,
                                       struct throttle *throttle, struct fault *fault);

// Reads the file from its disk, past any cache. STATUS_DAMAGED if it is missing or differs.
MUST_CHECK enum status content_verify(const char *path, const struct content *content,
                                      struct throttle *throttle, struct fault *fault);

// Makes a new file, and syncs it. It leaves room on the disk. STATUS_DAMAGED as above, of the
// source, unless `content` is NULL.
MUST_CHECK enum status content_copy(const char *from, const char *to, const struct content *content,
                                    struct throttle *throttle, struct fault *fault);
