// What names look like, by a table of confusable skeletons that the store keeps. Constant once
// made, so any thread may read it. Nothing that reads it allocates.
#pragma once

#include "core/text.h"

struct skeletons;

// The same for any two folded names that have spellings which look alike. It decides where a name
// is stored, so it depends on nothing but the table, the name and the seed.
uint64_t skeleton_hash(const struct skeletons *skeletons, struct text name, uint64_t seed);

// The same for texts that look alike. `text` is a folded name, or a spelling that folds to one.
uint64_t skeleton_digest(const struct skeletons *skeletons, struct text text, uint64_t seed);

// Likewise where case is folded, so that whoever has `bob` has `Bob` too: what looks like a Latin
// capital counts as its small letter.
uint64_t skeleton_caseless_digest(const struct skeletons *skeletons, struct text text,
                                  uint64_t seed);

// ICU may be asked this: Unicode never changes a combining class, and fold_digest covers them.
bool skeleton_is_mark(int32_t c);

// One for each of the three hashes.
enum skeleton_part {
    SKELETON_COARSE,
    SKELETON_FINE,
    SKELETON_CASELESS,
    SKELETON_PARTS
};

// A part is lines of UTF-8: a code point, then the image that stands for it, then a line feed.
// A code point without a line stands for itself. Returns NULL if a part is malformed.
struct skeletons *skeleton_open(const struct text parts[SKELETON_PARTS]);
struct text skeleton_part(const struct skeletons *skeletons, enum skeleton_part part);

// The last release frees it. Both take NULL.
struct skeletons *skeleton_retain(struct skeletons *skeletons);
void skeleton_release(struct skeletons *skeletons);
