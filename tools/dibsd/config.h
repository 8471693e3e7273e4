// The config file: the flags again, as `name = value` lines. On the main thread.
#pragma once

#include "core/status.h"
#include "tools/dibsd/flags.h"

struct config {
    char text[64 * KIB]; // the values
    size_t length;
    struct setting settings[FLAG_COUNT];
};

MUST_CHECK enum status config_read(struct config *config, const char *path, struct fault *fault);
