// CLAIMSUFFIX: a search, from the connection's core, for a suffix that is free. Each try is a deal
// of two parts: the owner's mark on the stem, and the name. The mark must be as the try expected,
// so a retry or a twin finds the suffix that the first was given (P3).
#pragma once

#include "net/compose.h"

// Makes the first try, from the part for the stem. Returns the part for the name.
struct request *suffix_begin(struct composer *composer, struct request *mark);

// Looks at a try's answer. True if it has sent another.
bool suffix_goes_on(struct session *session, struct request *mark);
