// The table, and the sort that puts it in order for a spill.
#include "storage/books/sort.h"
#include "tests/unit/keys.h"

enum {
    NAMES = 1000,
    VALUE_MOST = 60,
    ENTRY_MOST = 96,
};
#define ARENA (96 * KIB)

// Hashes that are well spread, in one narrow range, alike but for a few bits, or all equal.
static const uint64_t hash_masks[] = {UINT64_MAX, UINT64_MAX >> 20, 0x8000000000000003, 0};

struct model {
    uint64_t mask;
    struct {
        enum {
            ABSENT,
            COPIED,
            CHANGED
        } how;
        size_t length;
        char value[VALUE_MOST];
    } names[NAMES];
};

static struct text key_of(const struct model *model, unsigned name)
{
    static char key[KEY_MOST];
    return numbered_key(key, scatter(name) | ~model->mask, name);
}

static void fill(struct table *table, struct model *model, uint64_t *random)
{
    memset(model, 0, sizeof *model);
    model->mask = PICK(random, hash_masks);
    size_t longest = one_in(random, 2) ? VALUE_MOST : 4; // so that either slots or bytes run out
    while (table_room(table) >= ENTRY_MOST) {
        unsigned name = random_below(random, NAMES);
        size_t length = model->names[name].length = random_below(random, longest);
        struct text value = {memset(model->names[name].value, (int)random_next(random), length),
                             length};
        bool copy = model->names[name].how == ABSENT && one_in(random, 3);
        model->names[name].how = copy ? COPIED : CHANGED;
        if (copy)
            table_copy(table, key_of(model, name), value);
        else
            text_copy(table_change(table, key_of(model, name), length), value);
    }
}

static void assert_holds(const struct table *table, const struct model *model, unsigned least)
{
    for (unsigned name = 0; name < NAMES; name++) {
        const char *entry = table_find(table, key_of(model, name));
        assert_int_equal(entry != NULL, model->names[name].how >= least);
        if (entry)
            assert_text_equal(entry_value(entry),
                              ((struct text){model->names[name].value, model->names[name].length}));
    }
}

// Runs a check on one table, filled and cleared again and again.
static void on_full_tables(void (*check)(const struct table *, const struct model *))
{
    static struct model model;
    struct table table;
    table_open(&table, ARENA);
    uint64_t random = 1;
    for (int round = 0; round < 16; round++) {
        fill(&table, &model, &random);
        check(&table, &model);
        table_clear(&table);
    }
    table_close(&table);
}

static void check_finds(const struct table *table, const struct model *model)
{
    assert_holds(table, model, COPIED);
}

TEST(a_table_finds_the_newest_entry_of_each_key_however_hashes_collide) // P1
{
    on_full_tables(check_finds);
}

static void check_replay(const struct table *table, const struct model *model)
{
    struct table again;
    table_open(&again, TABLE_BYTES_PER_ENTRY * ARENA / 16);
    assert_true(table_replay(&again, (struct text){table->arena, table->changes_end}));
    assert_holds(&again, model, CHANGED);
    table_close(&again);
}

TEST(replaying_a_tables_changes_brings_them_back_without_its_copies) // P2
{
    on_full_tables(check_replay);
}

static bool comes_before(struct text a, struct text b)
{
    int order = memcmp(a.bytes, b.bytes, min_u64(a.length, b.length));
    return order < 0 || (order == 0 && a.length < b.length);
}

static void check_sort(const struct table *table, const struct model *model)
{
    struct sorter sorter;
    sorter_open(&sorter, ARENA);
    sorter_sort(&sorter, table, NULL);
    size_t changed = 0;
    for (unsigned name = 0; name < NAMES; name++)
        changed += model->names[name].how == CHANGED;
    assert_int_equal(sorter.count, changed);
    for (size_t i = 0; i < sorter.count; i++) {
        const char *entry = sorter_entry(&sorter, i);
        assert_ptr_equal(entry, table_find(table, entry_key(entry)));
        assert_true(entry < table->arena + table->changes_end);
        if (i > 0)
            assert_true(comes_before(entry_key(sorter_entry(&sorter, i - 1)), entry_key(entry)));
    }
    sorter_close(&sorter);
}

TEST(a_sort_gives_the_last_change_to_each_key_in_rising_order)
{
    on_full_tables(check_sort);
}

TEST(a_table_with_no_change_or_one_key_changed_often_sorts)
{
    static struct model model;
    struct table table;
    table_open(&table, ARENA);
    check_sort(&table, &model);
    model.names[7].how = CHANGED;
    while (table_room(&table) >= ENTRY_MOST)
        table_change(&table, key_of(&model, 7), 0);
    check_sort(&table, &model);
    table_close(&table);
}

TEST(changes_that_are_not_whole_entries_are_refused)
{
    char key[KEY_MOST];
    struct table source;
    struct table table;
    table_open(&source, ARENA);
    table_open(&table, ARENA);
    table_change(&source, numbered_key(key, 1, 1), 20);
    size_t first = source.changes_end;
    table_change(&source, numbered_key(key, 2, 2), 0);
    for (size_t length = 1; length <= source.changes_end; length++) {
        assert_int_equal(table_replay(&table, (struct text){source.arena, length}),
                         length == first || length == source.changes_end);
        table_clear(&table);
    }
    assert_false(table_replay(&table, (struct text){(char[32]){0}, 32}));
    table_close(&source);
    table_close(&table);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_finds_the_newest_entry_of_each_key_however_hashes_collide),
        cmocka_unit_test(replaying_a_tables_changes_brings_them_back_without_its_copies),
        cmocka_unit_test(a_sort_gives_the_last_change_to_each_key_in_rising_order),
        cmocka_unit_test(a_table_with_no_change_or_one_key_changed_often_sorts),
        cmocka_unit_test(changes_that_are_not_whole_entries_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
