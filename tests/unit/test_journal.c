// Each verdict of recovery, on real files (P2).
#include "storage/books/journal.h"
#include "tests/unit/scratch.h"

#include <unistd.h>

#define SEGMENT (32 * JOURNAL_BLOCK)

enum {
    BATCHES_MOST = 4096,
    SECTOR = 512,
};

static struct charter charter = {.store_id = 11, .seed = 22};
static struct journal journal;
static struct fault fault;

// What was written, by sequence.
static struct batch {
    const char *path;
    size_t offset;
    size_t length; // of the changes
    size_t size;   // with the head and padding
    uint64_t salt;
} batches[BATCHES_MOST];
static uint64_t last;

static struct text changes_of(const struct batch *batch)
{
    static char bytes[JOURNAL_BATCH_MOST];
    uint64_t random = batch->salt;
    for (size_t i = 0; i < batch->length; i++)
        bytes[i] = (char)(random_next(&random) | 1);
    return (struct text){bytes, batch->length};
}

static void start(size_t segment_size)
{
    journal_start(&journal, scratch.text, &charter, 0);
    assert_ok(journal_prepare(&journal, 0, segment_size, &fault));
    assert_ok(journal_prepare(&journal, 1, segment_size, &fault));
    last = 0;
}

// Makes the next batch, and leaves the writing to the caller.
static struct journal_write make_batch(size_t length)
{
    static uint64_t salt;
    require(last + 1 < BATCHES_MOST);
    struct batch *batch = &batches[++last];
    *batch = (struct batch){.length = length, .salt = ++salt};
    batch->path = journal.segments[journal.current].path.text;
    struct progress progress = {.sequence = last, .id_ceiling = salt, .tally = {length, last}};
    struct journal_write write = journal_append(&journal, &progress, changes_of(batch));
    assert_int_equal((write.offset | write.length | (uintptr_t)write.bytes) % JOURNAL_BLOCK, 0);
    batch->offset = write.offset;
    batch->size = write.length;
    return write;
}

static void append(size_t length, unsigned count)
{
    while (count-- > 0) {
        struct journal_write write = make_batch(length);
        assert_int_equal(pwrite(write.file, write.bytes, write.length, (off_t)write.offset),
                         write.length);
    }
}

struct checker {
    struct journal_reader reader;
    uint64_t sequence;
};

static enum status check_batch(struct journal_reader *reader, unsigned segment,
                               const struct progress *progress, struct text changes,
                               __attribute__((unused)) struct fault *unused)
{
    const struct batch *batch = &batches[++((struct checker *)reader)->sequence];
    struct progress expected = {.sequence = batch - batches,
                                .id_ceiling = batch->salt,
                                .tally = {batch->length, batch - batches}};
    assert_memory_equal(progress, &expected, sizeof expected);
    assert_string_equal(journal.segments[segment].path.text, batch->path);
    assert_true(text_equal(changes, changes_of(batch)));
    return STATUS_OK;
}

// Starts anew, as if the batches up to `spilled` were in RocksDB. `last` becomes the last replayed.
static enum status recover(uint64_t spilled)
{
    journal_close(&journal);
    journal_start(&journal, scratch.text, &charter, 0);
    TRY(journal_open(&journal, &fault));
    struct checker checker = {{check_batch}, spilled};
    TRY(journal_replay(&journal, spilled, &checker.reader, &fault));
    last = checker.sequence;
    return STATUS_OK;
}

static void assert_recovers(uint64_t spilled, uint64_t expected_last)
{
    assert_ok(recover(spilled));
    assert_int_equal(last, expected_last);
}

static void assert_damaged(uint64_t spilled, const char *path)
{
    assert_int_equal(recover(spilled), STATUS_DAMAGED);
    assert_contains(fault.text, path);
}

TEST(batches_come_back_in_order_across_both_segments_and_restarts)
{
    start(SEGMENT);
    assert_recovers(0, 0);
    append(0, 1);
    append(9000, 2);
    assert_recovers(0, 3);
    append(8, 1);
    journal_rotate(&journal);
    append(100, 3);
    for (uint64_t spilled = 0; spilled <= 7; spilled++)
        assert_recovers(spilled, 7);
    journal_close(&journal);
}

TEST(a_segment_filled_with_the_largest_batches_keeps_a_block_for_a_successor)
{
    start(5 * MIB);
    append(8, 1);
    while (journal_room(&journal) > 0)
        append(journal_room(&journal), 1);
    assert_false(journal_is_full(&journal));
    append(0, 1);
    assert_true(journal_is_full(&journal));
    assert_recovers(0, last);
    assert_true(journal_is_full(&journal));
    journal_close(&journal);
}

TEST(a_torn_last_batch_is_dropped_and_written_over)
{
    start(SEGMENT);
    append(100, 2);
    const size_t places[] = {0, 40, 500, 9000};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        append(9000, 1);
        flip_byte(batches[3].path, batches[3].offset + places[i]);
        assert_recovers(0, 2);
    }
    append(8, 2);
    assert_recovers(0, 4);
    journal_close(&journal);
}

TEST(a_flipped_byte_in_any_batch_with_a_successor_is_damage_and_names_the_file)
{
    start(SEGMENT);
    append(5000, 3);
    journal_rotate(&journal);
    append(5000, 3);
    for (uint64_t sequence = 1; sequence < 6; sequence++) {
        const struct batch *batch = &batches[sequence];
        for (size_t at = 0; at < 5000; at += at < 200 ? 8 : 1200) {
            flip_byte(batch->path, batch->offset + at);
            assert_damaged(0, batch->path);
            flip_byte(batch->path, batch->offset + at);
        }
    }
    assert_recovers(0, 6);
    journal_close(&journal);
}

TEST(several_lost_batches_are_damage_if_a_later_one_is_left)
{
    static const char zeroes[10 * JOURNAL_BLOCK];
    start(SEGMENT);
    append(100, 12);
    overwrite(batches[2].path, batches[2].offset, (struct text){zeroes, sizeof zeroes});
    assert_damaged(0, batches[2].path);
    journal_close(&journal);
}

TEST(damage_to_a_batch_that_is_already_in_rocksdb_does_no_harm)
{
    start(SEGMENT);
    append(100, 3);
    journal_rotate(&journal);
    append(100, 2);
    flip_byte(batches[1].path, batches[1].offset);
    assert_recovers(3, 5);
    journal_close(&journal);
}

TEST(old_contents_of_a_reused_segment_never_pass_for_new)
{
    start(SEGMENT);
    append(100, 10);
    journal_rotate(&journal);
    append(100, 2);
    journal_rotate(&journal);
    append(100, 1);
    assert_recovers(10, 13);
    uint64_t oldest;
    assert_ok(journal_oldest(&journal, &oldest, &fault));
    assert_int_equal(oldest, 11);
    // A RocksDB that has fallen behind needs batches that were written over.
    assert_int_equal(recover(5), STATUS_DAMAGED);
    journal_close(&journal);
}

TEST(a_segment_that_is_truncated_missing_or_mislabelled_is_damage)
{
    start(SEGMENT);
    append(100, 3);
    const char *path = journal.segments[1].path.text;
    flip_byte(path, 30);
    assert_damaged(0, path);
    flip_byte(path, 30);
    assert_recovers(0, 3);
    const off_t sizes[] = {SEGMENT - JOURNAL_BLOCK, JOURNAL_BLOCK, 100, 0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        require(truncate(path, sizes[i]) == 0);
        assert_damaged(0, path);
    }
    require(unlink(path) == 0);
    assert_damaged(0, path);
    journal_close(&journal);
}

TEST(the_segment_of_another_store_or_shard_is_refused)
{
    start(SEGMENT);
    charter.store_id++;
    assert_damaged(0, "shard-0.a");
    charter.store_id--;
    struct journal other;
    journal_start(&other, scratch.text, &charter, 1);
    assert_ok(journal_prepare(&other, 1, SEGMENT, &fault));
    journal_close(&other);
    require(rename(other.segments[1].path.text, journal.segments[1].path.text) == 0);
    assert_damaged(0, "shard-0.b");
    journal_close(&journal);
}

// A power cut keeps any of a write's sectors, but here never all.
static void tear(uint64_t *random)
{
    struct journal_write write = make_batch(journal_room(&journal));
    size_t lost = random_below(random, write.length / SECTOR) * SECTOR;
    for (size_t at = 0; at < write.length; at += SECTOR)
        if (at != lost && !one_in(random, 8))
            overwrite(batches[last].path, write.offset + at,
                      (struct text){write.bytes + at, SECTOR});
}

TEST(random_histories_of_rotations_spills_and_power_cuts_lose_no_whole_batch)
{
    uint64_t random = 1;
    start(8 * JOURNAL_BLOCK);
    uint64_t spilled = 0;
    uint64_t frozen = 0; // the last batch in the other segment
    for (int round = 0; round < 1000; round++) {
        if (one_in(&random, 3))
            spilled = frozen;
        if (journal_room(&journal) == 0) {
            spilled = frozen;
            frozen = last;
            journal_rotate(&journal);
        } else if (one_in(&random, 3)) {
            tear(&random);
            assert_recovers(spilled, last - 1);
            if (last == frozen) // the rotation left no trace
                frozen = spilled;
        } else {
            append(random_below(&random, min_u64(journal_room(&journal), 9000)), 1);
        }
    }
    assert_true(spilled > 300);
    journal_close(&journal);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(batches_come_back_in_order_across_both_segments_and_restarts),
        IN_SCRATCH(a_segment_filled_with_the_largest_batches_keeps_a_block_for_a_successor),
        IN_SCRATCH(a_torn_last_batch_is_dropped_and_written_over),
        IN_SCRATCH(a_flipped_byte_in_any_batch_with_a_successor_is_damage_and_names_the_file),
        IN_SCRATCH(several_lost_batches_are_damage_if_a_later_one_is_left),
        IN_SCRATCH(damage_to_a_batch_that_is_already_in_rocksdb_does_no_harm),
        IN_SCRATCH(old_contents_of_a_reused_segment_never_pass_for_new),
        IN_SCRATCH(a_segment_that_is_truncated_missing_or_mislabelled_is_damage),
        IN_SCRATCH(the_segment_of_another_store_or_shard_is_refused),
        IN_SCRATCH(random_histories_of_rotations_spills_and_power_cuts_lose_no_whole_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
