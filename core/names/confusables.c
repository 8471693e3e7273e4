// A code point's fine image is its skeleton. Its coarse image has to be the same for all that it
// folds to and all that it looks like, since Cyrillic В folds to в and looks like B. So each
// likeness is an equation, which is solved by rewriting a code point on one side as the other side.
// ASCII is not rewritten for the sake of rare letters: chains of those would merge much of the
// alphabet. Such an equation is dropped, so the ones that matter most come first.
#include "core/names/confusables.h"

#include "core/memory.h"
#include "core/utf8.h"

#include <assert.h>
#include <stdlib.h>
#include <unicode/uchar.h>
#include <unicode/uspoof.h>
#include <unicode/ustring.h>

enum {
    SHAPE_MOST = 63, // code points, so that an image has under 256 bytes
    SHAPE_UNITS = SHAPE_MOST * U16_MAX_LENGTH,
};

// i looks like l as a capital. Greek ν and υ look like v and u, but their capitals like N and Y.
static const char merged_letters[][2] = {{'i', 'l'}, {'v', 'n'}, {'u', 'y'}};

struct shape {
    int32_t length;
    UChar32 points[SHAPE_MOST];
};

struct maker {
    const struct folder *folder;
    USpoofChecker *checker;
    bool *listed;      // for each code point, whether it may stand for something else
    uint32_t *rule_at; // for each code point, where its rule is in `rules`, or 0
    UChar32 *rules;    // each a length, then that many code points
    size_t rules_length;
};

static struct shape shape_of(UChar32 c)
{
    return (struct shape){1, {c}};
}

static bool is_only(const struct shape *shape, UChar32 c)
{
    return shape->length == 1 && shape->points[0] == c;
}

static void append(struct shape *shape, UChar32 c)
{
    if (shape->length < SHAPE_MOST)
        shape->points[shape->length++] = c;
}

// Drops what cannot be seen, and makes white space plain.
static struct shape visible_shape(const UChar *units, int32_t length)
{
    struct shape shape;
    shape.length = 0;
    for (int32_t at = 0; at < length;) {
        UChar32 c = units[at++];
        if (c >= 0xd800 && c <= 0xdbff)
            c = U16_GET_SUPPLEMENTARY(c, units[at++]);
        if (!u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT))
            append(&shape, u_isUWhiteSpace(c) ? ' ' : c);
    }
    return shape;
}

static struct shape skeleton_of(const struct maker *maker, UChar32 c)
{
    UChar units[U16_MAX_LENGTH];
    UChar skeleton[SHAPE_UNITS];
    int32_t length = 0;
    if (!u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT))
        U16_APPEND_UNSAFE(units, length, c);
    UErrorCode error = U_ZERO_ERROR;
    length = uspoof_getSkeleton(maker->checker, 0, units, length, skeleton, SHAPE_UNITS, &error);
    assert(U_SUCCESS(error));
    return visible_shape(skeleton, length);
}

// Folded, then decomposed.
static struct shape folding_of(const struct maker *maker, UChar32 c)
{
    UChar a[SHAPE_UNITS];
    UChar b[SHAPE_UNITS];
    int32_t length = 0;
    U16_APPEND_UNSAFE(a, length, c);
    UErrorCode error = U_ZERO_ERROR;
    length = unorm2_normalize(maker->folder->casefold, a, length, b, SHAPE_UNITS, &error);
    length = unorm2_normalize(maker->folder->nfd, b, length, a, SHAPE_UNITS, &error);
    assert(U_SUCCESS(error));
    return visible_shape(a, length);
}

// Moves on to the first listed code point from this one.
static bool find_listed(const struct maker *maker, UChar32 *c)
{
    while (*c <= UCHAR_MAX_VALUE && !maker->listed[*c])
        ++*c;
    return *c <= UCHAR_MAX_VALUE;
}

static void add_rule(struct maker *maker, UChar32 c, const struct shape *shape)
{
    size_t at = max_u64(maker->rules_length, 1);
    maker->rules_length = at + 1 + (size_t)shape->length;
    maker->rules = reallocate(maker->rules, round_up(maker->rules_length * sizeof c, 64 * KIB));
    maker->listed[c] = true;
    maker->rule_at[c] = (uint32_t)at;
    maker->rules[at] = shape->length;
    memcpy(maker->rules + at + 1, shape->points, (size_t)shape->length * sizeof c);
}

// Applies the rules until none is left to apply. No rule leads back to itself, so this ends.
static struct shape rewritten(const struct maker *maker, struct shape shape)
{
    for (bool changed = true; changed;) {
        changed = false;
        struct shape next;
        next.length = 0;
        for (int32_t i = 0; i < shape.length; i++) {
            uint32_t at = maker->rule_at[shape.points[i]];
            if (at == 0)
                append(&next, shape.points[i]);
            for (int32_t k = 0; at != 0 && k < maker->rules[at]; k++)
                append(&next, maker->rules[at + 1 + (uint32_t)k]);
            changed |= at != 0;
        }
        shape = next;
    }
    return shape;
}

static bool is_ascii(const struct shape *shape)
{
    for (int32_t i = 0; i < shape->length; i++)
        if (shape->points[i] > 0x7f)
            return false;
    return true;
}

// Rewrites one side as the other, if it is a single code point and that makes no loop. A mark stays
// a mark: U+0345 looks like an ogonek but folds to a letter.
static bool solve(struct maker *maker, const struct shape *side, const struct shape *other)
{
    if (side->length != 1 || other->length == 0 ||
        skeleton_is_mark(side->points[0]) != skeleton_is_mark(other->points[0]))
        return false;
    for (int32_t i = 0; i < other->length; i++)
        if (other->points[i] == side->points[0])
            return false;
    add_rule(maker, side->points[0], other);
    return true;
}

static void equate(struct maker *maker, UChar32 c, const struct shape *skeleton)
{
    struct shape left = rewritten(maker, shape_of(c));
    struct shape right = rewritten(maker, *skeleton);
    while (left.length > 0 && right.length > 0 &&
           left.points[left.length - 1] == right.points[right.length - 1]) {
        left.length--;
        right.length--;
    }
    if ((c <= 0x7f || !is_ascii(&left)) && solve(maker, &left, &right))
        return;
    if (!is_ascii(&right))
        solve(maker, &right, &left);
}

// Likeness to ASCII comes first, and within that, a code point that folded names can hold.
static unsigned rank_of(const struct maker *maker, UChar32 c, const struct shape *skeleton)
{
    struct shape folding = folding_of(maker, c);
    return (is_ascii(skeleton) ? 0U : 2U) + (is_only(&folding, c) ? 0U : 1U);
}

static void find_rules(struct maker *maker)
{
    for (UChar32 c = 0; find_listed(maker, &c); c++) {
        struct shape folding = folding_of(maker, c);
        if (!is_only(&folding, c))
            add_rule(maker, c, &folding);
    }
    for (size_t i = 0; i < COUNT_OF(merged_letters); i++) {
        struct shape kept = shape_of(merged_letters[i][1]);
        add_rule(maker, merged_letters[i][0], &kept);
    }
    for (unsigned rank = 0; rank < 4; rank++) {
        for (UChar32 c = 0; find_listed(maker, &c); c++) {
            struct shape skeleton = skeleton_of(maker, c);
            if (rank_of(maker, c, &skeleton) == rank)
                equate(maker, c, &skeleton);
        }
    }
}

static struct shape image_of(const struct maker *maker, enum skeleton_part part, UChar32 c)
{
    if (part == SKELETON_COARSE)
        return rewritten(maker, shape_of(c));
    struct shape skeleton = skeleton_of(maker, c);
    struct shape image = {0};
    for (int32_t i = 0; i < skeleton.length; i++) {
        UChar32 point = skeleton.points[i];
        // 0 has the skeleton O, but passes for o as well.
        bool lowered = point == 'O' || (part == SKELETON_CASELESS && point >= 'A' && point <= 'Z');
        struct shape piece = lowered ? skeleton_of(maker, u_tolower(point)) : shape_of(point);
        for (int32_t k = 0; k < piece.length; k++)
            append(&image, piece.points[k]);
    }
    return image;
}

// The caller frees the bytes.
static char *write_part(const struct maker *maker, enum skeleton_part part, size_t *length)
{
    char *lines = NULL;
    *length = 0;
    for (UChar32 c = 0; find_listed(maker, &c); c++) {
        struct shape image = image_of(maker, part, c);
        if (is_only(&image, c))
            continue;
        lines = reallocate(lines, round_up(*length + (SHAPE_MOST + 2) * U8_MAX_LENGTH, 64 * KIB));
        char *end = utf8_store(lines + *length, c);
        for (int32_t k = 0; k < image.length; k++)
            end = utf8_store(end, image.points[k]);
        *end++ = '\n';
        *length = (size_t)(end - lines);
    }
    return lines;
}

// Leaves out what stands for itself in every way, and Hangul syllables, which need no lines.
static void list_code_points(struct maker *maker)
{
    for (UChar32 c = 0; c <= UCHAR_MAX_VALUE; c++) {
        if (fold_refusal_of(maker->folder, c) || u_charType(c) == U_PRIVATE_USE_CHAR ||
            ublock_getCode(c) == UBLOCK_HANGUL_SYLLABLES)
            continue;
        struct shape skeleton = skeleton_of(maker, c);
        struct shape folding = folding_of(maker, c);
        maker->listed[c] = !is_only(&skeleton, c) || !is_only(&folding, c);
    }
}

enum status confusables_tabulate(const struct folder *folder, struct skeletons **skeletons,
                                 struct fault *fault)
{
    UErrorCode error = U_ZERO_ERROR;
    struct maker maker = {.folder = folder, .checker = uspoof_open(&error)};
    if (U_FAILURE(error))
        return FAIL(fault, STATUS_ERR, "ICU cannot load its confusables (%s); reinstall it",
                    u_errorName(error));
    maker.rule_at = allocate_zeroed(UCHAR_MAX_VALUE + 1, sizeof *maker.rule_at);
    maker.listed = allocate_zeroed(UCHAR_MAX_VALUE + 1, sizeof *maker.listed);
    list_code_points(&maker);
    find_rules(&maker);

    char *lines[SKELETON_PARTS];
    struct text parts[SKELETON_PARTS];
    for (enum skeleton_part part = 0; part < SKELETON_PARTS; part++)
        parts[part].bytes = lines[part] = write_part(&maker, part, &parts[part].length);
    *skeletons = skeleton_open(parts);
    assert(*skeletons);

    for (size_t i = 0; i < SKELETON_PARTS; i++)
        free(lines[i]);
    free(maker.rules);
    free(maker.rule_at);
    free(maker.listed);
    uspoof_close(maker.checker);
    return STATUS_OK;
}
