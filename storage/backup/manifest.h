// The document that makes a backup: each file of a store, with its content. Blocks.
#pragma once

#include "storage/backup/content.h"
#include "storage/file.h"

enum {
    MANIFEST_PATH_SIZE = 64
};

// All zeroes is an empty one.
struct manifest {
    uint64_t created_ms;
    uint64_t names; // claims
    size_t file_count;
    struct manifest_file {
        char path[MANIFEST_PATH_SIZE]; // in the store
        struct content content;
    } * files;
};

// False if the path is none that a store has.
MUST_CHECK bool manifest_add(struct manifest *manifest, const char *path,
                             const struct content *content);
void manifest_close(struct manifest *manifest);

MUST_CHECK enum status manifest_write(const char *path, const struct manifest *manifest,
                                      struct fault *fault);
// Call manifest_close whatever this returns.
MUST_CHECK enum status manifest_read(const char *path, struct manifest *manifest,
                                     struct fault *fault);
