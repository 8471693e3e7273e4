#include "core/limits.h"
#include "core/ranges/map.h"
#include "tests/unit/unit.h"

TEST(an_even_map_gives_each_shard_an_equal_share)
{
    for (unsigned shards = 1; shards <= LIMIT_CORES; shards++) {
        struct map *map = map_new_even(shards);
        assert_true(map_is_valid(map, shards));
        uint64_t share = UINT64_MAX / shards;
        for (unsigned shard = 0; shard < shards; shard++) {
            assert_int_equal(map_find(map, shard * share + shards)->shard, shard);
            assert_int_equal(map_find(map, (shard + 1) * share)->shard, shard);
        }
        free(map);
    }
}

TEST(every_range_is_found_from_its_first_hash_to_its_last) // P1
{
    uint64_t random = 1;
    for (size_t count = 1; count <= 100; count++) {
        struct map *map = map_new_even(1);
        map->range_count = count;
        for (size_t i = 1; i < count; i++)
            map->ranges[i].start = map->ranges[i - 1].start + 1 +
                                   random_below(&random, one_in(&random, 2) ? 2 : UINT64_MAX / 100);
        for (size_t i = 0; i < count; i++) {
            uint64_t last = i + 1 < count ? map->ranges[i + 1].start - 1 : UINT64_MAX;
            assert_ptr_equal(map_find(map, map->ranges[i].start), &map->ranges[i]);
            assert_ptr_equal(map_find(map, last), &map->ranges[i]);
        }
        free(map);
    }
}

TEST(a_map_with_a_gap_an_overlap_or_an_unknown_shard_is_not_valid)
{
    struct map *map = map_new_even(3);
    assert_false(map_is_valid(map, 2));
    map->ranges[0].start = 1;
    assert_false(map_is_valid(map, 3));
    map->ranges[0].start = 0;
    map->ranges[2].start = map->ranges[1].start;
    assert_false(map_is_valid(map, 3));
    map->range_count = 0;
    assert_false(map_is_valid(map, 3));
    free(map);
}

TEST(a_cut_keeps_the_shard_and_a_join_undoes_it)
{
    struct map *even = map_new_even(2);
    struct map *map = map_copy(even);
    assert_true(map_cut(map, UINT64_MAX) && map_cut(map, UINT64_MAX));
    assert_int_equal(map->range_count, 3);
    assert_int_equal(map_find(map, UINT64_MAX)->shard, 1);
    assert_false(map_equal(map, even));
    map_join(map, 2);
    assert_true(map_equal(map, even));

    while (map->range_count < LIMIT_RANGES)
        assert_true(map_cut(map, map->range_count));
    assert_false(map_cut(map, UINT64_MAX));
    assert_true(map_is_valid(map, 2));
    free(map);
    free(even);
}

TEST(quarantines_beyond_the_limit_are_covered_by_their_neighbours)
{
    struct map *map = map_new_even(1);
    for (uint64_t hash = 0; hash < 20 * LIMIT_QUARANTINES; hash += 10) {
        map_add_quarantine(map, (struct quarantine){{hash, hash}, CAUSE_DUPLICATE});
        assert_true(map_sets_aside(map, hash));
    }
    assert_int_equal(map->quarantine_count, LIMIT_QUARANTINES);
    assert_false(map_sets_aside(map, 5) || map_sets_aside(map, UINT64_MAX));
    map_lift_quarantine(map, 0);
    assert_true(!map_sets_aside(map, 0) && map_sets_aside(map, 10));
    free(map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_even_map_gives_each_shard_an_equal_share),
        cmocka_unit_test(every_range_is_found_from_its_first_hash_to_its_last),
        cmocka_unit_test(a_map_with_a_gap_an_overlap_or_an_unknown_shard_is_not_valid),
        cmocka_unit_test(a_cut_keeps_the_shard_and_a_join_undoes_it),
        cmocka_unit_test(quarantines_beyond_the_limit_are_covered_by_their_neighbours),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
