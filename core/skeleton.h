// What names look like, by a table of confusable skeletons that the store keeps. Constant once
// made, so any thread may read it.
#pragma once

#include "core/text.h"

struct skeletons;

// The same for any two folded names that have spellings which look alike. It decides where a name
// is stored, so it depends on nothing but the table, the name and the seed.
uint64_t skeleton_hash(const struct skeletons *skeletons, struct text name, uint64_t seed);

// The same for texts that look alike. `text` is a folded name, or a spelling that folds to one.
uint64_t skeleton_digest(const struct skeletons *skeletons, struct text text, uint64_t seed);
