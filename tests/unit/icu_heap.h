// Counts what ICU allocates.
#pragma once

#include <stdlib.h>
#include <unicode/uclean.h>

static size_t icu_allocations;

static void *counted_realloc(__attribute__((unused)) const void *context, void *old, size_t size)
{
    icu_allocations++;
    return realloc(old, size);
}

static void *counted_malloc(const void *context, size_t size)
{
    return counted_realloc(context, NULL, size);
}

static void plain_free(__attribute__((unused)) const void *context, void *block)
{
    free(block);
}

// Before any other use of ICU.
static inline void count_icu_allocations(void)
{
    UErrorCode error = U_ZERO_ERROR;
    u_setMemoryFunctions(NULL, counted_malloc, counted_realloc, plain_free, &error);
}
