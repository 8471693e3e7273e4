// Punycode (RFC 3492): the part of an xn-- label after that prefix. ICU's own allocates, and is
// not public. Any thread.
#pragma once

#include "core/base.h"

#include <stdbool.h>
#include <unicode/umachine.h>

enum {
    PUNYCODE_MOST = 59 // a label of 63 bytes, less its prefix
};

// One label's code points.
struct label {
    int32_t length;
    UChar32 points[PUNYCODE_MOST + 4];
};

// `encoded` is in small letters, and at most PUNYCODE_MOST long. Returns false if it is malformed.
MUST_CHECK bool punycode_decode(const UChar32 *encoded, int32_t length, struct label *label);

// How many bytes the label is encoded in.
int32_t punycode_length(const struct label *label);
