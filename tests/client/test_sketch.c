// The client's sketches of names, against the daemon's own folding.
#include "core/names/fold.h"
#include "net/client/sketch.h"
#include "tests/client/daemon.h"

#include <stdlib.h>

// Parts that fold into each other, and into the marks of Punycode and of a suffix.
static const char *const parts[] = {
    "",       "x",  "X",      "n--", "\uFF58", "\uFF4E--", "tda", "\u00FC", "u",      "\u0308",
    "\u200B", "ss", "\u00DF", ".",   "\u3002", " ",        "@",   "#",      "\uFF03",
};

enum {
    PARTS = COUNT_OF(parts),
    SPELLINGS = PARTS * PARTS * PARTS * PARTS,
    SIZE = 24,
};

struct entry {
    char spelling[SIZE];
    char name[SIZE];
};

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct entry *)a)->name, ((const struct entry *)b)->name);
}

// Gives how many of the spellings are names.
static size_t fold_all(const struct folder *folder, enum fold_rule rule, struct entry *entries)
{
    size_t count = 0;
    for (size_t number = 0; number < SPELLINGS; number++) {
        struct entry *entry = &entries[count];
        char *end = entry->spelling;
        for (size_t unit = 1; unit < SPELLINGS; unit *= PARTS)
            end = stpcpy(end, parts[number / unit % PARTS]);
        char name[LIMIT_NAME];
        size_t length;
        if (fold_name(folder, rule, text_of(entry->spelling), name, &length) != NULL)
            continue;
        assert_in_range(length, 1, SIZE - 1);
        *text_copy(entry->name, (struct text){name, length}) = '\0';
        count++;
    }
    return count;
}

static void spellings_of_one_name_are_never_told_apart(void **state)
{
    (void)state;
    static struct folder folder;
    static struct entry entries[SPELLINGS];
    char version[U_MAX_VERSION_STRING_LENGTH];
    fold_unicode_version(version);
    assert_int_equal(fold_open(&folder, version, &(struct fault){""}), STATUS_OK);
    for (enum fold_rule rule = FOLD_CASEFOLD; rule <= FOLD_EMAIL; rule++) {
        size_t count = fold_all(&folder, rule, entries);
        assert_true(count > 1000);
        qsort(entries, count, sizeof *entries, by_name);
        struct sketch all = {0}; // whatever any spelling of the name has made known
        for (size_t i = 0; i < count; i++) {
            struct sketch sketch = sketch_of(text_of(entries[i].spelling));
            if (i > 0 && by_name(&entries[i - 1], &entries[i]) != 0)
                all = (struct sketch){0};
            if (!sketch_may_match(all, sketch))
                fail_msg("'%s' is '%s'", entries[i].spelling, entries[i].name);
            all = (struct sketch){all.bits | sketch.bits, all.known | sketch.known};
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_name_are_never_told_apart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
