// The table, its sort and the filter, at sizes that no cache holds.
#include "bench/micro/suites.h"

#include "core/key.h"
#include "storage/books/filter.h"
#include "storage/books/sort.h"

#include <assert.h>

#define ARENA_SIZE (128 * MIB)
#define FILTER_SIZE (128 * MIB)

// Those of "user:000123456789" and "owner-000123456789".
enum {
    KEY_SIZE = KEY_TENANT_AT + 17,
    VALUE_SIZE = 28,
    TABLE_ENTRIES = 1 << 20,
    FILTER_HASHES = 20 << 20,
};

struct batch {
    char keys[BATCH][KEY_SIZE];
};

static uint64_t hash_of(uint64_t number)
{
    return random_next(&number);
}

// Writes the key of that number and prefetches its slot, as a shard does for a whole batch.
static void prepare_key(struct batch *batch, size_t index, const struct table *table,
                        uint64_t number)
{
    store_le64(key_begin(batch->keys[index], 0, TEXT("")), number);
    store_be64(batch->keys[index] + KEY_HASH_AT, hash_of(number));
    table_prefetch(table, hash_of(number));
}

// A miss and then a change, as for a fresh claim.
static void claim_batch(struct table *table, uint64_t first)
{
    static struct batch batch;
    for (size_t i = 0; i < BATCH; i++)
        prepare_key(&batch, i, table, first + i);
    for (size_t i = 0; i < BATCH; i++) {
        struct text key = {batch.keys[i], KEY_SIZE};
        const char *entry = table_find(table, key);
        assert(!entry);
        memset(table_change(table, key, VALUE_SIZE), 'v', VALUE_SIZE);
    }
}

static void open_full_table(struct table *table)
{
    table_open(table, ARENA_SIZE);
    for (size_t done = 0; done < TABLE_ENTRIES; done += BATCH)
        claim_batch(table, done);
}

static void table_fresh(struct micro *micro, const void *argument)
{
    (void)argument;
    struct table table;
    open_full_table(&table); // so that its pages are there
    for (uint64_t done = 0; micro_next(micro, BATCH); done += BATCH) {
        if (done % TABLE_ENTRIES == 0) {
            micro_pause(micro);
            table_clear(&table);
            micro_resume(micro);
        }
        claim_batch(&table, done);
    }
    table_close(&table);
}

static void table_hit(struct micro *micro, const void *argument)
{
    (void)argument;
    static struct batch batch;
    struct table table;
    open_full_table(&table);
    for (uint64_t seed = 0; micro_next(micro, BATCH);) {
        for (size_t i = 0; i < BATCH; i++)
            prepare_key(&batch, i, &table, random_next(&seed) % TABLE_ENTRIES);
        for (size_t i = 0; i < BATCH; i++) {
            const char *entry = table_find(&table, (struct text){batch.keys[i], KEY_SIZE});
            assert(entry);
        }
    }
    table_close(&table);
}

static void table_sort(struct micro *micro, const void *argument)
{
    (void)argument;
    struct table table;
    struct sorter sorter;
    open_full_table(&table);
    sorter_open(&sorter, ARENA_SIZE);
    while (micro_next(micro, TABLE_ENTRIES)) {
        sorter_sort(&sorter, &table, NULL);
        assert(sorter.count == TABLE_ENTRIES);
    }
    sorter_close(&sorter);
    table_close(&table);
}

static void add_batch(struct filter *filter, uint64_t *seed)
{
    char hashes[BATCH][sizeof(uint64_t)];
    for (size_t i = 0; i < BATCH; i++)
        store_le64(hashes[i], random_next(seed));
    filter_add(filter, hashes, BATCH);
}

// Returns the seed of the hashes that are not in it.
static uint64_t open_full_filter(struct filter *filter)
{
    uint64_t seed = 0;
    filter_open(filter, FILTER_SIZE);
    for (size_t done = 0; done < FILTER_HASHES; done += BATCH)
        add_batch(filter, &seed);
    filter->ready = true;
    return seed;
}

static void filter_insert(struct micro *micro, const void *argument)
{
    (void)argument;
    struct filter filter;
    uint64_t seed = open_full_filter(&filter);
    while (micro_next(micro, BATCH))
        add_batch(&filter, &seed);
    assert(filter_may_contain(&filter, hash_of(0)));
    filter_close(&filter);
}

static void filter_miss(struct micro *micro, const void *argument)
{
    bool prefetches = *(const bool *)argument;
    struct filter filter;
    uint64_t seed = open_full_filter(&filter);
    uint64_t asked = 0;
    uint64_t maybes = 0;
    for (; micro_next(micro, BATCH); asked += BATCH) {
        uint64_t hashes[BATCH];
        for (size_t i = 0; i < BATCH; i++)
            hashes[i] = random_next(&seed);
        for (size_t i = 0; prefetches && i < BATCH; i++)
            filter_prefetch(&filter, hashes[i]);
        for (size_t i = 0; i < BATCH; i++)
            maybes += filter_may_contain(&filter, hashes[i]);
    }
    assert(maybes <= asked / 100);
    filter_close(&filter);
}

void suite_add_storage(void)
{
    static const bool yes = true;
    static const bool no = false;
    micro_add("table/fresh", table_fresh, NULL);
    micro_add("table/hit", table_hit, NULL);
    micro_add("table/sort", table_sort, NULL);
    micro_add("filter/add", filter_insert, NULL);
    micro_add("filter/miss", filter_miss, &yes);
    micro_add("filter/miss_without_prefetch", filter_miss, &no);
}
