// A text's outline is the images of its code points in a row, with spaces trimmed and collapsed.
// The marks on one letter count in any order, which spares sorting them. Stores keep hashes of
// outlines, so nothing about how one is drawn may change.
#include "core/names/skeleton.h"

#include "core/bytes.h"
#include "core/hash.h"
#include "core/memory.h"
#include "core/utf8.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unicode/uchar.h>

enum {
    PAGE_SIZE = 256,     // code points
    QUICK_COUNT = 0x800, // the code points of one or two bytes
    OUTLINE_MOST = 4096, // more than any name's
    PART_MOST = 1 << 22,
};

struct image {
    uint32_t at : 24; // in the lines; 0 if the code point stands for itself
    uint32_t length : 8;
};

struct table {
    // Short images without marks or spaces, as words. The length is 0 for the others.
    uint64_t quick[QUICK_COUNT];
    uint8_t quick_length[QUICK_COUNT];
    uint16_t page_of[(UCHAR_MAX_VALUE + 1) / PAGE_SIZE]; // page 0 is empty
    struct image *pages;
    size_t page_count;
    char *lines;
    size_t length;
};

struct skeletons {
    struct table tables[SKELETON_PARTS];
    atomic_uint users;
};

static struct text image_of(const struct table *table, UChar32 c, char room[U8_MAX_LENGTH])
{
    struct image image = table->pages[table->page_of[c / PAGE_SIZE] * PAGE_SIZE + c % PAGE_SIZE];
    if (image.at == 0)
        return (struct text){room, (size_t)(utf8_store(room, c) - room)};
    return (struct text){table->lines + image.at, image.length};
}

bool skeleton_is_mark(int32_t c)
{
    return u_getCombiningClass(c) != 0;
}

struct outline {
    char *bytes;
    size_t length;
    uint64_t seed;
    uint64_t marks; // a sum of hashes, each of a mark and its place
};

static void draw_image(struct outline *outline, struct text image)
{
    for (int32_t at = 0; at < (int32_t)image.length && outline->length < OUTLINE_MOST;) {
        const char *start = image.bytes + at;
        UChar32 c = utf8_next(image, &at);
        if (skeleton_is_mark(c))
            outline->marks += hash_bytes(start, U8_LENGTH(c), outline->seed + outline->length);
        else if (c != ' ' || (outline->length > 0 && outline->bytes[outline->length - 1] != ' '))
            outline->length =
                (size_t)(utf8_store(outline->bytes + outline->length, c) - outline->bytes);
    }
}

static void draw_code_point(const struct table *table, struct outline *outline, UChar32 c)
{
    char room[U8_MAX_LENGTH];
    draw_image(outline, image_of(table, c, room));
}

// Unicode gives the parts of a Hangul syllable by arithmetic, which keeps 11,172 out of the table.
__attribute__((noinline)) static void draw_any(const struct table *table, struct outline *outline,
                                               UChar32 c)
{
    enum {
        SYLLABLES = 0xac00,
        LEADS = 0x1100,
        VOWELS = 0x1161,
        TAILS = 0x11a7,
        LEAD_COUNT = 19,
        VOWEL_COUNT = 21,
        TAIL_COUNT = 28,
    };
    int32_t syllable = c - SYLLABLES;
    if (syllable < 0 || syllable >= LEAD_COUNT * VOWEL_COUNT * TAIL_COUNT) {
        draw_code_point(table, outline, c < 0 ? 0xfffd : c);
        return;
    }
    draw_code_point(table, outline, LEADS + syllable / TAIL_COUNT / VOWEL_COUNT);
    draw_code_point(table, outline, VOWELS + syllable / TAIL_COUNT % VOWEL_COUNT);
    if (syllable % TAIL_COUNT != 0)
        draw_code_point(table, outline, TAILS + syllable % TAIL_COUNT);
}

static uint64_t hash_outline(const struct table *table, struct text text, uint64_t seed)
{
    char bytes[OUTLINE_MOST + sizeof(uint64_t)];
    struct outline outline = {.bytes = bytes, .seed = seed};
    size_t length = 0; // apart from the outline's, so that it stays in a register
    for (int32_t at = 0; at < (int32_t)text.length && length < OUTLINE_MOST;) {
        UChar32 c = utf8_next(text, &at);
        if ((uint32_t)c < QUICK_COUNT && table->quick_length[c] > 0) {
            store_le64(bytes + length, table->quick[c]);
            length += table->quick_length[c];
        } else {
            outline.length = length;
            draw_any(table, &outline, c);
            length = outline.length;
        }
    }
    length -= length > 0 && bytes[length - 1] == ' ';
    return hash_bytes(bytes, length, seed) + outline.marks;
}

uint64_t skeleton_hash(const struct skeletons *skeletons, struct text name, uint64_t seed)
{
    return hash_outline(&skeletons->tables[SKELETON_COARSE], name, seed);
}

uint64_t skeleton_digest(const struct skeletons *skeletons, struct text text, uint64_t seed)
{
    return hash_outline(&skeletons->tables[SKELETON_FINE], text, seed);
}

uint64_t skeleton_caseless_digest(const struct skeletons *skeletons, struct text text,
                                  uint64_t seed)
{
    return hash_outline(&skeletons->tables[SKELETON_CASELESS], text, seed);
}

static uint16_t add_page(struct table *table)
{
    size_t size = PAGE_SIZE * sizeof *table->pages;
    table->pages = reallocate(table->pages, (table->page_count + 1) * size);
    memset(table->pages + table->page_count * PAGE_SIZE, 0, size);
    return (uint16_t)table->page_count++;
}

static bool index_line(struct table *table, int32_t *at)
{
    struct text lines = {table->lines, table->length};
    UChar32 c = utf8_next(lines, at);
    int32_t start = *at;
    for (UChar32 next = c; next != '\n'; next = utf8_next(lines, at))
        if (next < 0 || *at == (int32_t)lines.length)
            return false;
    int32_t length = *at - 1 - start;
    if (length < 0 || length > UINT8_MAX)
        return false;
    if (table->page_of[c / PAGE_SIZE] == 0)
        table->page_of[c / PAGE_SIZE] = add_page(table);
    table->pages[table->page_of[c / PAGE_SIZE] * PAGE_SIZE + c % PAGE_SIZE] =
        (struct image){.at = (uint32_t)start & (PART_MOST - 1), .length = (uint8_t)length};
    return true;
}

static bool is_quick(struct text image)
{
    for (int32_t at = 0; at < (int32_t)image.length;) {
        UChar32 c = utf8_next(image, &at);
        if (c == ' ' || skeleton_is_mark(c))
            return false;
    }
    return image.length <= sizeof(uint64_t);
}

static void find_quick_images(struct table *table)
{
    for (UChar32 c = 0; c < QUICK_COUNT; c++) {
        char room[U8_MAX_LENGTH];
        struct text image = image_of(table, c, room);
        if (is_quick(image)) {
            char word[sizeof(uint64_t)] = {0};
            text_copy(word, image);
            table->quick[c] = load_le64(word);
            table->quick_length[c] = (uint8_t)image.length;
        }
    }
}

static bool open_table(struct table *table, struct text lines)
{
    if (lines.length >= PART_MOST)
        return false;
    table->lines = allocate(lines.length);
    table->length = lines.length;
    text_copy(table->lines, lines);
    add_page(table);
    for (int32_t at = 0; at < (int32_t)lines.length;)
        if (!index_line(table, &at))
            return false;
    find_quick_images(table);
    return true;
}

struct skeletons *skeleton_open(const struct text parts[SKELETON_PARTS])
{
    struct skeletons *skeletons = skeleton_retain(allocate_zeroed(1, sizeof *skeletons));
    for (size_t i = 0; i < SKELETON_PARTS; i++) {
        if (!open_table(&skeletons->tables[i], parts[i])) {
            skeleton_release(skeletons);
            return NULL;
        }
    }
    return skeletons;
}

struct text skeleton_part(const struct skeletons *skeletons, enum skeleton_part part)
{
    return (struct text){skeletons->tables[part].lines, skeletons->tables[part].length};
}

struct skeletons *skeleton_retain(struct skeletons *skeletons)
{
    if (skeletons)
        atomic_fetch_add(&skeletons->users, 1);
    return skeletons;
}

void skeleton_release(struct skeletons *skeletons)
{
    if (!skeletons || atomic_fetch_sub(&skeletons->users, 1) > 1)
        return;
    for (size_t i = 0; i < SKELETON_PARTS; i++) {
        free(skeletons->tables[i].lines);
        free(skeletons->tables[i].pages);
    }
    free(skeletons);
}
