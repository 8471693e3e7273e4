// Blocking file work that has to be durable. Never on a reactor.
#pragma once

#include "core/status.h"
#include "core/text.h"

#include <limits.h>

struct path {
    char text[PATH_MAX];
};

// Ample for what a store adds to the name of its folder.
enum {
    PATH_FOLDER_MOST = PATH_MAX - 512
};

PRINTF_LIKE(1) struct path path_of(const char *format, ...);

// Makes the name of a file durable.
MUST_CHECK enum status file_sync_parent(const char *path, struct fault *fault);

// Makes a folder, unless it is there, that only this user can read.
MUST_CHECK enum status file_make_folder(const char *path, struct fault *fault);

// Puts a file in place whole or not at all: `head`, then zeroes up to `size` bytes. The zeroes are
// really written, so that a later write over them changes no metadata.
MUST_CHECK enum status file_replace(const char *path, struct text head, size_t size,
                                    struct fault *fault);

// Takes the file's lock. It waits a moment, for a process that was killed to let go.
MUST_CHECK bool file_lock(int file);
