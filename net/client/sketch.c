// Folding keeps ASCII letters and digits, but for their case. It may drop spaces and a domain's
// last dot, and may turn another character, or a label in Punycode, into anything. So the low half
// of a sketch is the first letters and digits, as far as they are certain, and the high half is a
// hash that is known only if they all are.
#include "net/client/sketch.h"

enum {
    PREFIX_LETTERS = 4,
};

// Not tolower(), which follows the program's locale.
static unsigned char lower(char byte)
{
    return (unsigned char)(byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte);
}

// Whether the text starts with "xn--", or with a part of it and then what is not ASCII.
static bool is_uncertain(const char *at, const char *end)
{
    for (const char *mark = "xn--"; *mark != '\0'; mark++, at++)
        if (at == end || lower(*at) != (unsigned char)*mark)
            return at < end && lower(*at) > 0x7f;
    return true;
}

struct sketch sketch_of(struct text spelling)
{
    struct sketch sketch = {0};
    uint64_t hash = 0;
    unsigned letters = 0;
    const char *end = spelling.bytes + spelling.length;
    for (const char *at = spelling.bytes; at < end && *at != '#'; at++) {
        unsigned char byte = lower(*at);
        if (is_uncertain(at, end))
            return sketch;
        if (!(byte >= 'a' && byte <= 'z') && !(byte >= '0' && byte <= '9'))
            continue;
        hash = sketch_hash_in(hash, byte);
        if (letters < PREFIX_LETTERS) {
            sketch.bits |= (uint64_t)byte << (8 * letters);
            sketch.known |= UINT64_C(0xff) << (8 * letters++);
        }
    }
    return (struct sketch){sketch.bits | hash << (8 * PREFIX_LETTERS), UINT64_MAX};
}
