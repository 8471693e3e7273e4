// The names of a run, numbered from 0, and the owner that each is claimed for. They are made up, or
// read from a file. No two fold to the same name.
#pragma once

#include "core/status.h"
#include "core/text.h"

#define NAMES_MADE_UP (UINT64_C(1) << 39) // the most that twelve digits can tell apart

enum {
    NAMES_SCRATCH_SIZE = 24
};

struct names {
    uint64_t count;
    uint64_t seed;      // makes names and owners differ from those of other runs
    struct text *lines; // NULL if they are made up
    char *file;
    uint64_t skipped; // lines that cannot be names, or repeat an earlier one
};

// Takes the names from a file, one a line. Call names_close even if it fails.
MUST_CHECK enum status names_read(struct names *names, const char *path, struct fault *fault);
void names_close(struct names *names);

// The result may point into `scratch`.
struct text names_name(const struct names *names, uint64_t number,
                       char scratch[NAMES_SCRATCH_SIZE]);
struct text names_owner(const struct names *names, uint64_t number,
                        char scratch[NAMES_SCRATCH_SIZE]);
