// Folding, against plain ICU and against Unicode's own files.
#include "core/names/fold.h"
#include "tests/unit/unit.h"

#include <unicode/uchar.h>
#include <unicode/ustring.h>

enum {
    ROOM = 16 * LIMIT_SPELLING
};

static struct folder folder;

struct spelling {
    size_t length;
    char bytes[2 * LIMIT_SPELLING];
};

// Its length is 0 if the spelling was refused.
struct name {
    size_t length;
    char bytes[LIMIT_NAME];
};

#define TEXT_IN(holder) ((struct text){(holder).bytes, (holder).length})

static void append(struct spelling *spelling, UChar32 c)
{
    U8_APPEND_UNSAFE(spelling->bytes, spelling->length, c);
}

static bool is_forbidden(UChar32 c)
{
    UCharDirection direction = u_charDirection(c);
    bool bidi_mark = direction == U_LEFT_TO_RIGHT || direction == U_RIGHT_TO_LEFT ||
                     direction == U_RIGHT_TO_LEFT_ARABIC;
    return !u_isdefined(c) || u_isISOControl(c) ||
           (u_hasBinaryProperty(c, UCHAR_BIDI_CONTROL) && !bidi_mark);
}

// The rule as the manual states it, with no short cut.
static struct name by_plain_icu(struct text spelling)
{
    static UChar a[ROOM];
    static UChar b[ROOM];
    struct name name = {0};
    UErrorCode error = U_ZERO_ERROR;
    int32_t length = 0;
    u_strFromUTF8(a, ROOM, &length, spelling.bytes, (int32_t)spelling.length, &error);
    if (U_FAILURE(error) || spelling.length > LIMIT_SPELLING)
        return name;
    for (int32_t at = 0; at < length;) {
        UChar32 c;
        U16_NEXT(a, at, length, c);
        if (is_forbidden(c))
            return name;
    }
    length = unorm2_normalize(unorm2_getNFDInstance(&error), a, length, b, ROOM, &error);
    length = unorm2_normalize(unorm2_getNFKCCasefoldInstance(&error), b, length, a, ROOM, &error);
    require(U_SUCCESS(error));
    int32_t kept = 0;
    for (int32_t i = 0; i < length; i++) {
        if (!u_isUWhiteSpace(a[i]))
            b[kept++] = a[i];
        else if (kept > 0 && b[kept - 1] != ' ')
            b[kept++] = ' ';
    }
    kept -= kept > 0 && b[kept - 1] == ' ';
    u_strToUTF8(name.bytes, LIMIT_NAME, &length, b, kept, &error);
    name.length = U_SUCCESS(error) ? (size_t)length : 0;
    return name;
}

static struct name fold(struct text spelling)
{
    struct name name;
    char *copy = tight_copy(spelling);
    if (fold_name(&folder, FOLD_CASEFOLD, (struct text){copy, spelling.length}, name.bytes,
                  &name.length))
        name.length = 0;
    free(copy);
    return name;
}

// Folds, and checks that plain ICU agrees and that folding again changes nothing.
static struct name checked_fold(struct text spelling)
{
    struct name name = fold(spelling);
    struct name expected = by_plain_icu(spelling);
    assert_text_equal(TEXT_IN(name), TEXT_IN(expected));
    if (name.length > 0 && !text_equal(TEXT_IN(name), spelling)) {
        struct name again = fold(TEXT_IN(name));
        assert_text_equal(TEXT_IN(again), TEXT_IN(name));
    }
    return name;
}

TEST(every_code_point_folds_as_in_icu)
{
    static struct spelling spelling;
    for (UChar32 c = 0; c <= UCHAR_MAX_VALUE; c++) {
        spelling.length = 0;
        append(&spelling, c);
        checked_fold(TEXT_IN(spelling));
    }
}

TEST(every_byte_in_every_place_of_an_ascii_name_folds_as_in_icu)
{
    for (size_t length = 1; length <= 25; length++) {
        for (size_t at = 0; at < length; at++) {
            char bytes[] = "@AZ[`az{!~09MixedCaseName";
            for (int byte = 0; byte < 256; byte++) {
                bytes[at] = (char)byte;
                checked_fold((struct text){bytes, length});
            }
        }
    }
}

// Code points that combine, reorder, vanish, grow or make spaces, with some that they act on.
static const UChar32 awkward[] = {
    ' ',    'A',    'e',    'i',    'u',    '<',    0xa0,   0xa8,   0xad,   0xb4,   0xc5,   0xdf,
    0x130,  0x149,  0x1f0,  0x301,  0x304,  0x307,  0x308,  0x316,  0x323,  0x338,  0x344,  0x345,
    0x34f,  0x37a,  0x390,  0x391,  0x3c2,  0x418,  0x306,  0x627,  0x653,  0x9be,  0x9c7,  0xdca,
    0xdcf,  0xdd9,  0xe33,  0xf71,  0xf73,  0x1100, 0x1161, 0x11a8, 0x1680, 0x1f82, 0x1fbe, 0x1fc1,
    0x200d, 0x2028, 0x212b, 0x304b, 0x3099, 0x309b, 0x3131, 0x314f, 0xac00, 0xfdfa, 0xff76, 0xff9e,
};

TEST(random_mixtures_fold_as_in_icu)
{
    uint64_t random = 1;
    static struct spelling spelling;
    size_t accepted = 0;
    for (int round = 0; round < 100000; round++) {
        spelling.length = 0;
        uint64_t count = 1 + random_below(&random, one_in(&random, 50) ? 200 : 6);
        bool anything = one_in(&random, 4);
        while (count-- > 0)
            append(&spelling, anything && one_in(&random, 2)
                                  ? (UChar32)random_below(&random, 0x20000)
                                  : PICK(&random, awkward));
        if (one_in(&random, 50))
            spelling.bytes[random_below(&random, spelling.length)] = (char)random_next(&random);
        accepted += checked_fold(TEXT_IN(spelling)).length > 0;
    }
    assert_true(accepted > 50000);
}

TEST(long_runs_of_marks_fold_as_in_icu)
{
    static const UChar32 marks[] = {0x301, 0x304, 0x308, 0x313, 0x316, 0x345, 0x34f};
    uint64_t random = 2;
    static struct spelling spelling;
    for (int round = 0; round < 1000; round++) {
        spelling.length = 0;
        append(&spelling, PICK(&random, awkward));
        for (uint64_t count = 130 + random_below(&random, 40); count > 0; count--)
            append(&spelling, PICK(&random, marks));
        checked_fold(TEXT_IN(spelling));
    }
}

// Calls `check` on each line that is not a comment, and returns how many there were.
static size_t for_each_line(const char *path, void (*check)(char *line))
{
    FILE *file = fopen(path, "r");
    if (!file)
        fail_msg("cannot read %s; run tools/install-packages.sh test", path);
    size_t count = 0;
    for (char line[1024]; fgets(line, sizeof line, file);) {
        line[strcspn(line, "#@\n")] = '\0';
        if (line[0] != '\0') {
            check(line);
            count++;
        }
    }
    (void)fclose(file);
    return count;
}

// Folds the next column of code points in hexadecimal.
static struct name fold_column(char **line)
{
    static struct spelling spelling;
    spelling.length = 0;
    for (char *column = strsep(line, ";"); *column != '\0';)
        append(&spelling, (UChar32)strtol(column, &column, 16));
    return checked_fold(TEXT_IN(spelling));
}

// The columns are a text, its NFC, NFD, NFKC and NFKD.
static void check_normalization(char *line)
{
    struct name first = fold_column(&line);
    for (int column = 1; column < 5; column++) {
        struct name other = fold_column(&line);
        assert_text_equal(TEXT_IN(other), TEXT_IN(first));
    }
}

TEST(the_forms_in_unicodes_normalization_test_are_one_name)
{
    assert_true(for_each_line(NORMALIZATION_TEST, check_normalization) > 19000);
}

static void check_case_folding(char *line)
{
    struct name letter = fold_column(&line);
    bool turkic = strchr(strsep(&line, ";"), 'T');
    struct name folded = fold_column(&line);
    assert_true(letter.length > 0);
    assert_int_equal(text_equal(TEXT_IN(letter), TEXT_IN(folded)), !turkic);
}

TEST(unicodes_case_foldings_are_one_name_but_for_the_turkic_ones)
{
    assert_true(for_each_line("/usr/share/unicode/CaseFolding.txt", check_case_folding) > 1500);
}

static void check_some_words(char *line)
{
    static uint64_t random = 3;
    if (one_in(&random, 50))
        assert_true(checked_fold(text_of(line)).length > 0);
}

TEST(polish_and_ukrainian_words_fold_as_in_icu)
{
    assert_true(for_each_line("/usr/share/dict/polish", check_some_words) > 1000000);
    assert_true(for_each_line("/usr/share/dict/ukrainian", check_some_words) > 1000000);
}

int main(void)
{
    char version[U_MAX_VERSION_STRING_LENGTH];
    fold_unicode_version(version);
    struct fault fault;
    require(fold_open(&folder, version, &fault) == STATUS_OK);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_code_point_folds_as_in_icu),
        cmocka_unit_test(every_byte_in_every_place_of_an_ascii_name_folds_as_in_icu),
        cmocka_unit_test(random_mixtures_fold_as_in_icu),
        cmocka_unit_test(long_runs_of_marks_fold_as_in_icu),
        cmocka_unit_test(the_forms_in_unicodes_normalization_test_are_one_name),
        cmocka_unit_test(unicodes_case_foldings_are_one_name_but_for_the_turkic_ones),
        cmocka_unit_test(polish_and_ukrainian_words_fold_as_in_icu),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
