#include "core/claims/ledger.h"
#include "core/key.h"
#include "tests/unit/unit.h"

static struct ledger ledger;
static struct territory stored; // as a recovery would find it

static void write_plot(__attribute__((unused)) struct ledger *to, struct text key,
                       struct text value)
{
    struct plot *old = territory_find(&stored, key_hash(key));
    if (old != NULL && old->interval.start == key_hash(key))
        memmove(old, old + 1, (size_t)(stored.plots + --stored.count - old) * sizeof *old);
    if (value.length > 0)
        territory_restore(&stored, key, value);
}

static void add(uint64_t start, uint64_t last, uint64_t names)
{
    territory_add(&ledger, (struct plot){.interval = {start, last}, .tally.names = names});
}

static int clear(__attribute__((unused)) void **state)
{
    territory_clear(&ledger.territory);
    territory_clear(&stored);
    return 0;
}

TEST(only_the_hashes_of_its_plots_are_owned) // P4
{
    ledger.write = write_plot;
    for (uint64_t count = 1; count <= 20; count++) {
        add(4 * count, 4 * count + 1, 1);
        for (uint64_t hash = 0; hash < 100; hash++) {
            bool owned = hash >= 4 && hash / 4 <= count && hash % 4 < 2;
            assert_int_equal(territory_find(&ledger.territory, hash) != NULL, owned);
            assert_int_equal(territory_meets(&stored, (struct interval){hash, hash}), owned);
        }
    }
    territory_remove(&ledger, territory_find(&ledger.territory, 9));
    assert_false(territory_meets(&stored, (struct interval){6, 11}));
    assert_int_equal(territory_tally(&stored).names, 19);
}

static void ignore(__attribute__((unused)) struct ledger *to,
                   __attribute__((unused)) struct text key,
                   __attribute__((unused)) struct text value)
{
}

static void follow(const struct map *map, size_t plots)
{
    for (unsigned steps = 0; territory_follow(&ledger, map);)
        require(++steps < 10);
    assert_int_equal(ledger.territory.count, plots);
    assert_int_equal(territory_tally(&ledger.territory).names, 12);
}

TEST(plots_are_cut_and_joined_as_the_map_is_but_never_grow_by_it) // P1
{
    ledger.write = ignore;
    add(0, 99, 5);
    add(200, 299, 7);
    struct map *map = map_new_even(1);
    follow(map, 2);
    assert_true(map_cut(map, 50) && map_cut(map, 150));
    follow(map, 3);
    const struct plot *plots = ledger.territory.plots;
    assert_true(plots[0].uncounted && plots[1].uncounted && !plots[2].uncounted);
    map_join(map, 1);
    follow(map, 2);
    assert_true(interval_equal(ledger.territory.plots[0].interval, (struct interval){0, 99}));
    assert_null(territory_find(&ledger.territory, 100));
    free(map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(only_the_hashes_of_its_plots_are_owned, clear),
        cmocka_unit_test_teardown(plots_are_cut_and_joined_as_the_map_is_but_never_grow_by_it,
                                  clear),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
