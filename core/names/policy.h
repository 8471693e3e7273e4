// A namespace's rules. Constant once made, so any thread may read it.
#pragma once

#include "core/names/fold.h"
#include "core/names/skeleton.h"

struct name_rules;

struct policy {
    enum fold_rule fold; // fixed when the namespace is made
    bool look_alike;     // likewise, since it decides what is hashed
    uint64_t longest_hold_ms;
    uint64_t cool_down_ms; // 0 for none
    uint64_t key_life_ms;
    uint64_t reserve_count; // new reservations that a client may make in a period; 0 for any
    uint64_t reserve_period_ms;
    struct name_rules *name_rules; // length, characters and reserved words; NULL for none
};

// Returns NULL, or which rule keeps the folded name from being granted, as a constant sentence of
// at most 120 bytes. `skeletons` are the catalog's.
MUST_CHECK const char *policy_check_name(const struct policy *policy,
                                         const struct skeletons *skeletons, struct text name);

// What the look-alike guard compares: the digest that suits the namespace's folding.
static inline uint64_t policy_digest(const struct policy *policy, const struct skeletons *skeletons,
                                     struct text text, uint64_t seed)
{
    return policy->fold == FOLD_EXACT ? skeleton_digest(skeletons, text, seed)
                                      : skeleton_caseless_digest(skeletons, text, seed);
}

// The most that a namespace's name rules may hold.
enum {
    POLICY_PATTERN_MOST = 1024, // bytes of `characters`
    POLICY_WORDS_MOST = 10000,
    POLICY_WORD_BYTES_MOST = 192 << 10, // so that even escaped they fit in LIMIT_DOCUMENT
};

struct name_terms {
    unsigned min_length, max_length; // in code points
    const char *characters;          // an ICU set, or NULL for any
    struct text words;               // folded, each followed by a NUL
    size_t word_count;
};

// Gives a policy its name rules, which copy the terms. Its folding and guard are already set.
MUST_CHECK enum status policy_set_terms(struct policy *policy, const struct name_terms *terms,
                                        const struct skeletons *skeletons, struct fault *fault);
struct name_terms policy_terms(const struct policy *policy);

// The memory that the name rules take.
size_t policy_size(const struct policy *policy);

// Copies of a policy share its name rules, and the last release frees them.
void policy_retain(const struct policy *policy);
void policy_release(const struct policy *policy);
