// A namespace's rules. Constant once made, so any thread may read it.
#pragma once

#include "core/fold.h"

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

struct skeletons;

// Returns NULL, or which rule keeps the folded name from being granted, as a constant sentence of
// at most 120 bytes. `skeletons` are the catalog's.
MUST_CHECK const char *policy_check_name(const struct policy *policy,
                                         const struct skeletons *skeletons, struct text name);
