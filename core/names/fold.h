// Folding: which spellings are one name. Any thread, once the folder is open.
#pragma once

#include "core/limits.h"
#include "core/status.h"
#include "core/text.h"

#include <unicode/uidna.h>
#include <unicode/unorm2.h>
#include <unicode/uversion.h>

enum fold_rule {
    FOLD_CASEFOLD, // NFD, NFKC_Casefold, then white space trimmed and collapsed
    FOLD_EXACT,    // the bytes as they are
    FOLD_DOMAIN,   // UTS 46, non-transitional
    FOLD_EMAIL,    // casefold before the one @, and a domain after it
};

static inline bool fold_has_domain(enum fold_rule rule)
{
    return rule == FOLD_DOMAIN || rule == FOLD_EMAIL;
}

// The most UTF-16 units that a code point grows to (U+FDFA), and so that one of its 3 bytes does.
// With that much room ICU never turns to the heap.
enum {
    FOLD_GROWTH_OF_CODE_POINT = 18,
    FOLD_GROWTH_OF_BYTE = 6,
};

// Constant once it is open, and owns nothing. It is large: share one.
struct folder {
    UVersionInfo unicode; // later code points are refused, whatever ICU knows of them
    const UNormalizer2 *nfd;
    const UNormalizer2 *casefold;
    const UNormalizer2 *uts46;
    const UIDNA *idna;
    // What a code point folds to, if that is one code point whatever comes before it. Else 0.
    uint16_t simple[0x10000];
};

// The Unicode version of the ICU that is loaded, such as "15.0".
void fold_unicode_version(char version[U_MAX_VERSION_STRING_LENGTH]);

// Fails if ICU is older than the store's Unicode version.
MUST_CHECK enum status fold_open(struct folder *folder, const char *unicode_version,
                                 struct fault *fault);

// A digest of how every accepted code point folds. It is the same under any ICU that folds alike.
uint64_t fold_digest(const struct folder *folder);

// Returns NULL, or why no spelling may hold the code point.
const char *fold_refusal_of(const struct folder *folder, UChar32 c);
extern const char fold_too_long[];

// Writes the name that a spelling stands for. Returns NULL, or why it cannot be a name, as a
// constant sentence of at most 120 bytes.
MUST_CHECK const char *fold_name(const struct folder *folder, enum fold_rule rule,
                                 struct text spelling, char name[LIMIT_NAME], size_t *length);
