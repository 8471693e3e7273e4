#include "net/client/repeat.h"

#include "net/codec/frame.h"

enum {
    PREFIX_LETTERS = 4,
};

static uint64_t hash_in(uint64_t hash, unsigned char byte)
{
    hash ^= byte;
    return random_next(&hash);
}

// Folding changes only the case and spacing of ASCII, while any other character may turn into
// anything. So the low half of the bits is the name's first letters, as far as they are ASCII, and
// the high half is a hash that is known only if they all are.
static void read_name(struct text name, uint64_t *bits, uint64_t *known)
{
    uint64_t hash = 0;
    unsigned letters = 0;
    *bits = *known = 0;
    for (size_t i = 0; i < name.length; i++) {
        unsigned char byte = (unsigned char)name.bytes[i];
        if (byte > 0x7f)
            return;
        if (byte <= ' ')
            continue;
        if (byte >= 'A' && byte <= 'Z')
            byte += 'a' - 'A';
        hash = hash_in(hash, byte);
        if (letters < PREFIX_LETTERS) {
            *bits |= (uint64_t)byte << (8 * letters);
            *known |= UINT64_C(0xff) << (8 * letters++);
        }
    }
    *bits |= hash << (8 * PREFIX_LETTERS);
    *known = UINT64_MAX;
}

// Of several names, only what they all have in common is known.
static void add_name(struct footprint *footprint, struct text name, bool first)
{
    uint64_t bits;
    uint64_t known;
    read_name(name, &bits, &known);
    if (!first)
        known &= footprint->name_known & ~(bits ^ footprint->name_bits);
    footprint->name_bits = bits;
    footprint->name_known = known;
}

struct footprint repeat_footprint(const struct command *command, struct text frame)
{
    struct footprint footprint = {.command = command};
    struct text fields = {frame.bytes + FRAME_HEAD_SIZE, frame.length - FRAME_HEAD_SIZE};
    size_t names = 0;
    for (struct item field; frame_take(&fields, &field);) {
        if (field.kind == FIELD_NAME)
            add_name(&footprint, field.body, names++ == 0);
        for (size_t i = 0; field.kind == FIELD_OWNER && i < field.body.length; i++)
            footprint.owner_hash =
                hash_in(footprint.owner_hash, (unsigned char)field.body.bytes[i]);
        footprint.pinned |= field.kind == FIELD_ID;
    }
    return footprint;
}
