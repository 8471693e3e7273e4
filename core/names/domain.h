// Domain names, folded by UTS 46 (non-transitional) into their Unicode form. A part of fold_name.
// Any thread; nothing allocates once the folder is open.
#pragma once

#include "core/names/fold.h"

void domain_open(struct folder *folder, UErrorCode *error);

// Folds the usual domain, of ASCII letters, digits, hyphens and dots, into as many bytes. Returns
// false if it cannot tell.
bool domain_fold_ascii(struct text spelling, char name[LIMIT_NAME]);

// The spelling has passed the refusals that come before any folding. Returns as fold_name does.
MUST_CHECK const char *domain_fold(const struct folder *folder, struct text spelling,
                                   char name[LIMIT_NAME], size_t *length);

// A digest of how UTS 46 maps every code point that a domain may hold. Slow.
uint64_t domain_digest(const struct folder *folder);
