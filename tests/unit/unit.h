// What every unit test includes: cmocka, and seeded choices.
#pragma once

#include "core/text.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <cmocka.h>

// Unlike cmocka's assertions, this tells the analyzer that it does not return.
#define require(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fail_msg("%s", #condition);                                                            \
            abort();                                                                               \
        }                                                                                          \
    } while (0)

#define assert_text_equal(a, b)                                                                    \
    do {                                                                                           \
        struct text left = (a), right = (b);                                                       \
        if (!text_equal(left, right))                                                              \
            fail_msg("\"%.*s\" != \"%.*s\"", (int)left.length, left.bytes, (int)right.length,      \
                     right.bytes);                                                                 \
    } while (0)

#define assert_contains(string, part)                                                              \
    do {                                                                                           \
        const char *whole = (string);                                                              \
        if (!whole || !strstr(whole, part))                                                        \
            fail_msg("\"%s\" does not say \"%s\"", whole ? whole : "(nothing)", part);             \
    } while (0)

#define TEST(name) static void name(__attribute__((unused)) void **state)

static inline uint64_t random_below(uint64_t *random, uint64_t limit)
{
    require(limit > 0);
    return random_next(random) % limit;
}

static inline bool one_in(uint64_t *random, uint64_t odds)
{
    return random_below(random, odds) == 0;
}

// DIBS_SEED=N tries other histories.
static inline uint64_t chosen_seed(void)
{
    const char *chosen = getenv("DIBS_SEED");
    return chosen ? strtoull(chosen, NULL, 10) : 1;
}

#define PICK(random, array) ((array)[random_below(random, COUNT_OF(array))])

// A copy with nothing after it, so that ASan sees a read past its end. The caller frees it.
static inline char *tight_copy(struct text text)
{
    char *copy = malloc(max_u64(text.length, 1));
    require(copy);
    text_copy(copy, text);
    return copy;
}
