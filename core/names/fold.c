// A spelling takes the first of three ways that can fold it: eight ASCII bytes at a time, a table
// made from ICU, or ICU itself. All three give the same name, and only the last refuses.
#include "core/names/fold.h"

#include "core/bytes.h"
#include "core/names/domain.h"
#include "core/utf8.h"

#include <assert.h>
#include <unicode/uchar.h>
#include <unicode/ustring.h>
#include <unicode/utf16.h>
#include <xxhash.h>

enum {
    // A mark takes two bytes or more, and a letter absorbs at most three. A longer run cannot fit
    // in a name, and ICU would sort it in quadratic time.
    LONGEST_RUN_OF_MARKS = LIMIT_NAME / 2 + 3,
};

const char fold_too_long[] = "the name is over 255 bytes once folded; choose a shorter one";
static const char long_spelling[] = "the name is over 1024 bytes as sent; choose a shorter one";
static const char empty[] = "the name is empty, or has only spaces and invisible characters";

const char *fold_refusal_of(const struct folder *folder, UChar32 c)
{
    static const char unassigned[] =
        "the name has a code point that is unassigned in the store's Unicode version; remove it";
    int8_t category = u_charType(c);
    if (category == U_UNASSIGNED || category == U_SURROGATE)
        return unassigned;
    if (category == U_CONTROL_CHAR)
        return "the name has a control character, such as a tab or a line break; remove it";
    if ((c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069))
        return "the name has a bidirectional override, embedding or isolate; remove it";
    UVersionInfo age;
    u_charAge(c, age);
    return memcmp(age, folder->unicode, sizeof age) > 0 ? unassigned : NULL;
}

static int32_t normalize(const UNormalizer2 *form, const UChar *from, int32_t length, UChar *to,
                         int32_t capacity)
{
    UErrorCode error = U_ZERO_ERROR;
    length = unorm2_normalize(form, from, length, to, capacity, &error);
    assert(U_SUCCESS(error));
    return length;
}

// Every kind of white space is one plain space in a name.
static UChar32 plain_space(UChar32 c)
{
    return u_isUWhiteSpace(c) ? ' ' : c;
}

// The two steps of folding, for one code point alone.
struct mapping {
    int32_t decomposed_length, folded_length;
    UChar decomposed[FOLD_GROWTH_OF_CODE_POINT], folded[FOLD_GROWTH_OF_CODE_POINT];
};

static void map_code_point(const struct folder *folder, UChar32 c, struct mapping *mapping)
{
    UChar units[U16_MAX_LENGTH];
    int32_t length = 0;
    U16_APPEND_UNSAFE(units, length, c);
    // Most code points are inert, and asking is ten times quicker than normalizing.
    if (unorm2_isInert(folder->nfd, c) && unorm2_isInert(folder->casefold, c)) {
        mapping->decomposed_length = mapping->folded_length = length;
        memcpy(mapping->decomposed, units, sizeof units);
        memcpy(mapping->folded, units, sizeof units);
        return;
    }
    mapping->decomposed_length =
        normalize(folder->nfd, units, length, mapping->decomposed, FOLD_GROWTH_OF_CODE_POINT);
    mapping->folded_length =
        normalize(folder->casefold, mapping->decomposed, mapping->decomposed_length,
                  mapping->folded, FOLD_GROWTH_OF_CODE_POINT);
}

// If neither step lets any code point of a text act on the one before it, each folds alone.
static uint16_t simple_folding(const struct folder *folder, UChar32 c)
{
    if (fold_refusal_of(folder, c) || !unorm2_hasBoundaryBefore(folder->nfd, c))
        return 0;
    struct mapping mapping;
    map_code_point(folder, c, &mapping);
    if (mapping.folded_length != 1 ||
        !unorm2_hasBoundaryBefore(folder->casefold, mapping.folded[0]))
        return 0;
    return (uint16_t)plain_space(mapping.folded[0]);
}

void fold_unicode_version(char version[U_MAX_VERSION_STRING_LENGTH])
{
    UVersionInfo loaded;
    u_getUnicodeVersion(loaded);
    u_versionToString(loaded, version);
}

enum status fold_open(struct folder *folder, const char *unicode_version, struct fault *fault)
{
    UVersionInfo loaded;
    u_getUnicodeVersion(loaded);
    u_versionFromString(folder->unicode, unicode_version);
    char excerpt[TEXT_EXCERPT_SIZE];
    text_excerpt(text_of(unicode_version), excerpt);
    if (folder->unicode[0] == 0)
        return FAIL(fault, STATUS_ERR, "\"%s\" is not a Unicode version, such as 15.0", excerpt);
    if (memcmp(loaded, folder->unicode, sizeof loaded) < 0)
        return FAIL(fault, STATUS_ERR,
                    "the store needs Unicode %s, but this ICU has %d.%d; install a newer ICU",
                    excerpt, loaded[0], loaded[1]);

    UErrorCode error = U_ZERO_ERROR;
    folder->nfd = unorm2_getNFDInstance(&error);
    folder->casefold = unorm2_getNFKCCasefoldInstance(&error);
    domain_open(folder, &error);
    if (U_FAILURE(error))
        return FAIL(fault, STATUS_ERR, "ICU cannot load its tables (%s); reinstall it",
                    u_errorName(error));
    for (UChar32 c = 0; c < (UChar32)COUNT_OF(folder->simple); c++)
        folder->simple[c] = simple_folding(folder, c);
    return STATUS_OK;
}

static char *store_units(char *to, const UChar *units, int32_t length)
{
    *to++ = (char)length;
    for (int32_t i = 0; i < length; i++)
        to = store_le16(to, units[i]);
    return to;
}

// Stores keep this digest, so what goes into it never changes.
uint64_t fold_digest(const struct folder *folder)
{
    uint64_t digest = 0;
    for (UChar32 c = 0; c <= UCHAR_MAX_VALUE; c++) {
        if (fold_refusal_of(folder, c))
            continue;
        struct mapping mapping;
        map_code_point(folder, c, &mapping);
        char entry[sizeof(uint64_t) + sizeof mapping];
        char *end = store_le32(entry, (uint32_t)c);
        *end++ = (char)u_getCombiningClass(c);
        *end++ = (char)(plain_space(c) == ' ');
        end = store_units(end, mapping.decomposed, mapping.decomposed_length);
        end = store_units(end, mapping.folded, mapping.folded_length);
        digest += XXH3_64bits(entry, (size_t)(end - entry));
    }
    return digest;
}

// A name being written, with its spaces trimmed and collapsed.
struct writer {
    char *name;
    size_t length;
    bool space_owed;
};

// Returns false if the name is full. A space is never removed from between two code points, and
// combines with none, so the name stays normalized: folding it again changes nothing.
static inline bool write_code_point(struct writer *writer, UChar32 c)
{
    if (c == ' ') {
        writer->space_owed = writer->length > 0;
        return true;
    }
    if (writer->length + writer->space_owed + U8_LENGTH(c) > LIMIT_NAME)
        return false;
    if (writer->space_owed)
        writer->name[writer->length++] = ' ';
    writer->space_owed = false;
    U8_APPEND_UNSAFE((uint8_t *)writer->name, writer->length, (uint32_t)c);
    return true;
}

static inline uint16_t look_up(const struct folder *folder, UChar32 c)
{
    return (uint32_t)c < COUNT_OF(folder->simple) ? folder->simple[c] : 0;
}

// The refusals that come before folding, under every rule.
static const char *check_spelling(const struct folder *folder, struct text spelling)
{
    for (int32_t at = 0; at < (int32_t)spelling.length;) {
        UChar32 c = utf8_next(spelling, &at);
        if (c < 0)
            return "the name is not valid UTF-8; send it in that encoding";
        const char *refusal = look_up(folder, c) ? NULL : fold_refusal_of(folder, c);
        if (refusal)
            return refusal;
    }
    return NULL;
}

static bool has_too_many_marks(const struct folder *folder, struct text spelling)
{
    if (spelling.length <= LIMIT_NAME)
        return false;
    int run = 0;
    for (int32_t at = 0; at < (int32_t)spelling.length && run <= LONGEST_RUN_OF_MARKS;) {
        UChar32 c = utf8_next(spelling, &at);
        // An ignorable code point folds away, which joins the runs on its two sides.
        if (!u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT))
            run = unorm2_hasBoundaryBefore(folder->casefold, c) ? 0 : run + 1;
    }
    return run > LONGEST_RUN_OF_MARKS;
}

// The spelling has been checked. Returns false if the name is too long.
static bool fold_by_icu(const struct folder *folder, struct text spelling, struct writer *writer)
{
    if (has_too_many_marks(folder, spelling))
        return false;
    enum {
        CAPACITY = LIMIT_SPELLING * FOLD_GROWTH_OF_BYTE
    };
    UChar units[CAPACITY];
    UChar decomposed[CAPACITY];
    UErrorCode error = U_ZERO_ERROR;
    int32_t length = 0;
    u_strFromUTF8(units, CAPACITY, &length, spelling.bytes, (int32_t)spelling.length, &error);
    assert(U_SUCCESS(error));
    length = normalize(folder->nfd, units, length, decomposed, CAPACITY);
    length = normalize(folder->casefold, decomposed, length, units, CAPACITY);
    for (int32_t at = 0; at < length;) {
        UChar32 c = units[at++];
        if (c >= 0xd800 && c <= 0xdbff)
            c = U16_GET_SUPPLEMENTARY(c, units[at++]);
        if (!write_code_point(writer, plain_space(c)))
            return false;
    }
    return true;
}

// Returns the length of the name, or 0 if the table cannot tell.
static size_t fold_by_table(const struct folder *folder, struct text spelling, struct writer writer)
{
    for (int32_t at = 0; at < (int32_t)spelling.length;) {
        uint16_t folded = look_up(folder, utf8_next(spelling, &at));
        if (!folded || !write_code_point(&writer, folded))
            return 0;
    }
    return writer.length;
}

// Out of line, so that an ASCII name does not pay for this one's stack frame.
__attribute__((noinline)) static const char *fold_unicode(const struct folder *folder,
                                                          enum fold_rule rule, struct text spelling,
                                                          char *name, size_t *length)
{
    if (spelling.length > LIMIT_SPELLING)
        return long_spelling;
    struct writer writer = {.name = name};
    if (rule == FOLD_CASEFOLD && (*length = fold_by_table(folder, spelling, writer)) > 0)
        return NULL;
    const char *refusal = check_spelling(folder, spelling);
    if (refusal)
        return refusal;
    if (rule == FOLD_EXACT) {
        if (spelling.length > LIMIT_NAME)
            return fold_too_long;
        *length = (size_t)(text_copy(name, spelling) - name);
    } else {
        if (!fold_by_icu(folder, spelling, &writer))
            return fold_too_long;
        *length = writer.length;
    }
    return *length > 0 ? NULL : empty;
}

#define EACH_BYTE(byte) (UINT64_C(0x0101010101010101) * (byte))

// Sets the top bit of each ASCII byte that is `least` or more.
static inline uint64_t at_least(uint64_t word, unsigned least)
{
    return word + EACH_BYTE(0x80 - least);
}

// Lowers the capitals if `case_bits` is set. Clears a top bit of `plain` unless every byte is from
// '!' to '~': only a byte outside those carries into the next, and the first such is always seen.
static inline uint64_t fold_word(uint64_t word, uint64_t case_bits, uint64_t *plain)
{
    *plain &= at_least(word, '!') & ~at_least(word, '~' + 1);
    uint64_t capitals = at_least(word, 'A') ^ at_least(word, 'Z' + 1);
    return word | (capitals >> 2 & case_bits);
}

// For 4 to LIMIT_NAME bytes. The last word overlaps the one before, so as not to pass the end.
static inline bool fold_ascii(enum fold_rule rule, struct text spelling, char *name)
{
    uint64_t case_bits = rule == FOLD_CASEFOLD ? EACH_BYTE('a' - 'A') : 0;
    uint64_t plain = EACH_BYTE(0x80);
    if (spelling.length < 8) {
        size_t last = spelling.length - 4;
        uint64_t word = load_le32(spelling.bytes) | (uint64_t)load_le32(spelling.bytes + last)
                                                        << 32;
        word = fold_word(word, case_bits, &plain);
        store_le32(name, (uint32_t)word);
        store_le32(name + last, (uint32_t)(word >> 32));
    } else {
        size_t last = spelling.length - 8;
        for (size_t at = 0; at < last; at += 8)
            store_le64(name + at, fold_word(load_le64(spelling.bytes + at), case_bits, &plain));
        store_le64(name + last, fold_word(load_le64(spelling.bytes + last), case_bits, &plain));
    }
    return plain == EACH_BYTE(0x80);
}

static inline const char *fold_text(const struct folder *folder, enum fold_rule rule,
                                    struct text spelling, char *name, size_t *length)
{
    if (spelling.length < 4 || spelling.length > LIMIT_NAME || !fold_ascii(rule, spelling, name))
        return fold_unicode(folder, rule, spelling, name, length);
    *length = spelling.length;
    return NULL;
}

static const char *fold_domain(const struct folder *folder, struct text spelling, char *name,
                               size_t *length)
{
    *length = spelling.length;
    if (domain_fold_ascii(spelling, name))
        return NULL;
    const char *refusal = check_spelling(folder, spelling);
    if (refusal)
        return refusal;
    if (has_too_many_marks(folder, spelling))
        return fold_too_long;
    return domain_fold(folder, spelling, name, length);
}

// Splits at the last code point that folds to @. The sides fold by different rules, so this cannot
// wait until after folding.
static bool split_address(const struct folder *folder, struct text spelling, struct text *local,
                          struct text *domain)
{
    for (int32_t end = (int32_t)spelling.length; end > 0;) {
        int32_t start = end;
        UChar32 c;
        U8_PREV((const uint8_t *)spelling.bytes, 0, start, c);
        if (look_up(folder, c) == '@') {
            *local = (struct text){spelling.bytes, (size_t)start};
            *domain = (struct text){spelling.bytes + end, spelling.length - (size_t)end};
            return true;
        }
        end = start;
    }
    return false;
}

static const char *fold_address(const struct folder *folder, struct text spelling, char *name,
                                size_t *length)
{
    static const char malformed[] =
        "an e-mail address has one @, with a name before it and a domain after it; correct it";
    struct text local, domain;
    if (!split_address(folder, spelling, &local, &domain)) {
        const char *refusal = check_spelling(folder, spelling);
        return refusal ? refusal : malformed;
    }
    const char *refusal = fold_text(folder, FOLD_CASEFOLD, local, name, length);
    if (refusal == empty || (!refusal && memchr(name, '@', *length)))
        return malformed;
    char folded[LIMIT_NAME];
    size_t domain_length;
    if (refusal || (refusal = fold_domain(folder, domain, folded, &domain_length)))
        return refusal;
    if (*length + 1 + domain_length > LIMIT_NAME)
        return fold_too_long;
    name[*length] = '@';
    *length = (size_t)(text_copy(name + *length + 1, (struct text){folded, domain_length}) - name);
    return NULL;
}

// Out of line, like fold_unicode.
__attribute__((noinline)) static const char *fold_with_domain(const struct folder *folder,
                                                              enum fold_rule rule,
                                                              struct text spelling, char *name,
                                                              size_t *length)
{
    if (spelling.length > LIMIT_SPELLING)
        return long_spelling;
    return rule == FOLD_DOMAIN ? fold_domain(folder, spelling, name, length)
                               : fold_address(folder, spelling, name, length);
}

const char *fold_name(const struct folder *folder, enum fold_rule rule, struct text spelling,
                      char name[LIMIT_NAME], size_t *length)
{
    if (fold_has_domain(rule))
        return fold_with_domain(folder, rule, spelling, name, length);
    return fold_text(folder, rule, spelling, name, length);
}
