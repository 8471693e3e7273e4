// A fresh folder for each test, and ways to damage the files in it.
#pragma once

#include "storage/file.h"
#include "tests/unit/unit.h"

extern struct path scratch;

int scratch_make(void **state);
int scratch_remove(void **state);
#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, scratch_make, scratch_remove)

// Starts again with an empty folder.
void scratch_renew(void);

size_t size_of_file(const char *path);
void overwrite(const char *path, size_t offset, struct text bytes);
void flip_byte(const char *path, size_t offset);

// How many files match a pattern in the folder. `last` may be NULL.
size_t find_files(const char *pattern, struct path *last);

// Fails the test with the text of `fault`, a variable of the caller's, unless the step succeeds.
#define assert_ok(step)                                                                            \
    do {                                                                                           \
        if ((step) != STATUS_OK) {                                                                 \
            fail_msg("%s", fault.text);                                                            \
            abort();                                                                               \
        }                                                                                          \
    } while (0)
