// ICU maps a domain and judges it. Its xn-- labels are decoded here in between, since ICU would
// allocate for those, and would not tell what they hide from the store's own refusals.
#include "core/names/domain.h"

#include "core/bytes.h"
#include "core/hash.h"
#include "core/names/punycode.h"
#include "core/utf8.h"

#include <assert.h>
#include <threads.h>
#include <unicode/uchar.h>
#include <unicode/ustring.h>

enum {
    // In the xn-- form.
    LABEL_MOST = 63,
    DOMAIN_MOST = 253,
    PREFIX_LENGTH = LABEL_MOST - PUNYCODE_MOST,
    MAPPED_MOST = LIMIT_SPELLING * FOLD_GROWTH_OF_BYTE,
    DECODED_MOST = DOMAIN_MOST * U16_MAX_LENGTH,
};

static const char too_long[] =
    "the domain is over 253 bytes, or a label over 63, in its xn-- form; choose a shorter one";
static const char bad_encoding[] =
    "the domain has an xn-- label that is not the encoding of a valid label; check it";
static const char bad_character[] = "the domain has a character that domains cannot hold, such as "
                                    "a space or an underscore; remove it";

// Editions of UTS 46 from 15.0 to 17.0 disagree about these, so they are refused under every ICU.
// Stores keep a digest of the rest.
static const UChar32 unsettled[][2] = {
    {0x4c0, 0x4c0},     {0x10a0, 0x10c5},   {0x115f, 0x1160},   {0x17b4, 0x17b5},
    {0x1806, 0x1806},   {0x180e, 0x180e},   {0x1e9e, 0x1e9e},   {0x2061, 0x2063},
    {0x206a, 0x206f},   {0x2132, 0x2132},   {0x2183, 0x2183},   {0x2260, 0x2260},
    {0x226e, 0x226f},   {0x3164, 0x3164},   {0xffa0, 0xffa0},   {0x1d173, 0x1d17a},
    {0x2f868, 0x2f868}, {0x2f874, 0x2f874}, {0x2f91f, 0x2f91f}, {0x2f95f, 0x2f95f},
    {0x2f9bf, 0x2f9bf},
};

static const char *refusal_of(const struct folder *folder, UChar32 c)
{
    for (size_t i = 0; i < COUNT_OF(unsettled) && c >= unsettled[i][0]; i++)
        if (c <= unsettled[i][1])
            return "the domain has a character that editions of IDNA map differently; write it in "
                   "small letters, or remove it";
    return fold_refusal_of(folder, c);
}

// Constant, and shared by all folders for the life of the process.
static UIDNA *judge;
static UErrorCode judge_error;

static void open_judge(void)
{
    judge = uidna_openUTS46(UIDNA_USE_STD3_RULES | UIDNA_CHECK_BIDI | UIDNA_CHECK_CONTEXTJ |
                                UIDNA_NONTRANSITIONAL_TO_UNICODE,
                            &judge_error);
}

void domain_open(struct folder *folder, UErrorCode *error)
{
    static once_flag once = ONCE_FLAG_INIT;
    call_once(&once, open_judge);
    folder->idna = judge;
    folder->uts46 = unorm2_getInstance(NULL, "uts46", UNORM2_COMPOSE, error);
    if (U_FAILURE(judge_error))
        *error = judge_error;
}

static bool is_plain_label(const char *label, size_t length)
{
    return length > 0 && length <= LABEL_MOST && label[0] != '-' && label[length - 1] != '-' &&
           (length < 4 || label[2] != '-' || label[3] != '-');
}

bool domain_fold_ascii(struct text spelling, char name[LIMIT_NAME])
{
    if (spelling.length > DOMAIN_MOST)
        return false;
    size_t start = 0;
    for (size_t at = 0; at < spelling.length; at++) {
        char c = spelling.bytes[at];
        char small = (char)(c | ('a' - 'A'));
        name[at] = small; // which digits, the hyphen and the dot are already
        if ((small >= 'a' && small <= 'z') || (c >= '0' && c <= '9') || c == '-')
            continue;
        if (c != '.' || !is_plain_label(name + start, at - start))
            return false;
        start = at + 1;
    }
    return is_plain_label(name + start, spelling.length - start);
}

// The caller has room for all that the units can grow to.
static int32_t map(const struct folder *folder, const UChar *units, int32_t length, UChar *mapped,
                   int32_t capacity)
{
    UErrorCode error = U_ZERO_ERROR;
    length = unorm2_normalize(folder->uts46, units, length, mapped, capacity, &error);
    assert(U_SUCCESS(error));
    return length;
}

static bool is_ascii(const struct label *label)
{
    for (int32_t i = 0; i < label->length; i++)
        if (label->points[i] > 0x7f)
            return false;
    return true;
}

// Turns a mapped label into its Unicode form, and adds up the length of its xn-- form.
static const char *decode(struct label *label, int32_t *encoded_length)
{
    static const UChar32 prefix[PREFIX_LENGTH] = {'x', 'n', '-', '-'};
    if (label->length >= PREFIX_LENGTH && memcmp(label->points, prefix, sizeof prefix) == 0) {
        struct label encoded = *label;
        if (!punycode_decode(encoded.points + PREFIX_LENGTH, encoded.length - PREFIX_LENGTH,
                             label) ||
            is_ascii(label))
            return bad_encoding;
    }
    int32_t length = is_ascii(label) ? label->length : PREFIX_LENGTH + punycode_length(label);
    *encoded_length += length;
    return length > LABEL_MOST || *encoded_length > DOMAIN_MOST ? too_long : NULL;
}

struct domain {
    int32_t length, encoded_length;
    UChar units[DECODED_MOST + 1];
};

// Adds a label, and a dot after it.
static const char *add_label(const struct folder *folder, const UChar *mapped, int32_t length,
                             struct domain *domain)
{
    if (length == 0)
        return "the domain is empty, or has a dot at an end or two in a row; correct it";
    struct label label;
    UErrorCode error = U_ZERO_ERROR;
    u_strToUTF32(label.points, LABEL_MOST, &label.length, mapped, length, &error);
    const char *refusal = U_FAILURE(error) ? too_long : decode(&label, &domain->encoded_length);
    for (int32_t i = 0; !refusal && i < label.length; i++) {
        refusal = refusal_of(folder, label.points[i]);
        U16_APPEND_UNSAFE(domain->units, domain->length, label.points[i]);
    }
    if (refusal)
        return refusal;
    domain->units[domain->length++] = '.';
    domain->encoded_length++;
    return NULL;
}

static const char *refusal_for(uint32_t errors)
{
    if (errors &
        (UIDNA_ERROR_LEADING_HYPHEN | UIDNA_ERROR_TRAILING_HYPHEN | UIDNA_ERROR_HYPHEN_3_4))
        return "a label of the domain starts or ends with a hyphen, or has two as its third and "
               "fourth characters; correct it";
    if (errors == UIDNA_ERROR_BIDI)
        return "the domain mixes directions of writing in a way that IDNA forbids; correct it";
    return bad_character;
}

static const char *check(const struct folder *folder, const struct domain *domain)
{
    UErrorCode error = U_ZERO_ERROR;
    // Only a decoded label can be other than mapped already. Asking first bounds ICU's output.
    UChar again[DECODED_MOST * FOLD_GROWTH_OF_CODE_POINT];
    int32_t length = map(folder, domain->units, domain->length, again, COUNT_OF(again));
    if (length != domain->length || u_memcmp(again, domain->units, length) != 0)
        return bad_encoding;
    UIDNAInfo info = UIDNA_INFO_INITIALIZER;
    uidna_nameToUnicode(folder->idna, domain->units, length, again, COUNT_OF(again), &info, &error);
    return U_FAILURE(error) || info.errors != 0 ? refusal_for(info.errors) : NULL;
}

static const char *read_labels(const struct folder *folder, const UChar *mapped, int32_t length,
                               struct domain *domain)
{
    int32_t start = 0;
    while (start < length && mapped[start] == ' ')
        start++;
    while (length > start && mapped[length - 1] == ' ')
        length--;
    for (int32_t at = start; at <= length; at++) {
        if (at < length && mapped[at] != '.')
            continue;
        const char *refusal = add_label(folder, mapped + start, at - start, domain);
        if (refusal)
            return refusal;
        start = at + 1;
    }
    domain->length--;
    return check(folder, domain);
}

const char *domain_fold(const struct folder *folder, struct text spelling, char name[LIMIT_NAME],
                        size_t *length)
{
    UChar units[LIMIT_SPELLING];
    int32_t count = 0;
    for (int32_t at = 0; at < (int32_t)spelling.length;) {
        UChar32 c = utf8_next(spelling, &at);
        const char *refusal = refusal_of(folder, c);
        if (refusal)
            return refusal;
        U16_APPEND_UNSAFE(units, count, c);
    }
    UChar mapped[MAPPED_MOST];
    count = map(folder, units, count, mapped, MAPPED_MOST);
    struct domain domain = {0};
    const char *refusal = read_labels(folder, mapped, count, &domain);
    if (refusal)
        return refusal;
    UErrorCode error = U_ZERO_ERROR;
    u_strToUTF8(name, LIMIT_NAME, &count, domain.units, domain.length, &error);
    *length = (size_t)count;
    return U_FAILURE(error) ? fold_too_long : NULL;
}

// Stores keep this digest, so what goes into it never changes.
uint64_t domain_digest(const struct folder *folder)
{
    uint64_t digest = 0;
    for (UChar32 c = 0; c <= UCHAR_MAX_VALUE; c++) {
        if (fold_refusal_of(folder, c) || refusal_of(folder, c))
            continue;
        UChar units[U16_MAX_LENGTH];
        UChar mapped[FOLD_GROWTH_OF_CODE_POINT];
        int32_t length = 0;
        U16_APPEND_UNSAFE(units, length, c);
        length = map(folder, units, length, mapped, COUNT_OF(mapped));
        char entry[sizeof mapped];
        for (int32_t i = 0; i < length; i++)
            store_le16(entry + sizeof *mapped * (size_t)i, mapped[i]);
        digest += hash_bytes(entry, sizeof *mapped * (size_t)length, (uint64_t)c);
    }
    return digest;
}
