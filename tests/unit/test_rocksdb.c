// The traps in RocksDB that the store works round, and what damage to its files leads to.
#include "tests/unit/rig.h"

#include <errno.h>
#include <rocksdb/c.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    RUN_KEYS = 2000
};

static struct fault fault;

static struct db *new_db(void)
{
    struct db *db;
    assert_ok(db_create(scratch.text, 1, &fault));
    assert_ok(db_open(&db, scratch.text, 1, MIB, DB_WRITE, &fault));
    return db;
}

static struct text key_of(unsigned number)
{
    static char key[KEY_MOST];
    return numbered_key(key, number, number);
}

static struct db_run *run_of(struct db *db, struct text value)
{
    struct db_run *run = db_run_begin(db, 0);
    for (unsigned number = 0; number < RUN_KEYS; number++)
        db_run_add(run, key_of(number), value);
    return run;
}

static void assert_stored(struct db *db, struct text expected)
{
    char *value;
    size_t length;
    assert_ok(db_get(db, 0, key_of(7), &value, &length, &fault));
    assert_text_equal(((struct text){value ? value : "", length}), expected);
    free(value);
}

TEST(a_new_database_has_left_sequence_zero)
{
    assert_ok(db_create(scratch.text, 1, &fault));
    char *error = NULL;
    rocksdb_options_t *options = rocksdb_options_create();
    rocksdb_options_set_compaction_style(options, rocksdb_universal_compaction);
    rocksdb_options_set_num_levels(options, 64);
    rocksdb_t *rocks = rocksdb_open_for_read_only(options, scratch.text, 0, &error);
    assert_null(error);
    assert_true(rocksdb_get_latest_sequence_number(rocks) > 0);
    rocksdb_close(rocks);
    rocksdb_options_destroy(options);
}

TEST(a_missing_database_is_never_made_anew) // P4
{
    struct db *db;
    assert_int_not_equal(db_open(&db, scratch.text, 1, MIB, DB_LOOK, &fault), STATUS_OK);
    assert_int_not_equal(db_open(&db, scratch.text, 1, MIB, DB_WRITE, &fault), STATUS_OK);
}

TEST(a_failed_ingestion_can_be_tried_again)
{
    struct db *db = new_db();
    struct db_run *run = run_of(db, TEXT("lost"));
    require(unlink(path_of("%s/spill-0", scratch.text).text) == 0);
    assert_int_equal(db_run_ingest(run, &fault), STATUS_IO);
    assert_stored(db, TEXT(""));
    assert_ok(db_run_ingest(run_of(db, TEXT("kept")), &fault));
    assert_stored(db, TEXT("kept"));
    db_close(db);
}

// RocksDB's syncs come here. The one that counts this down to 0 fails.
static int syncs_to_failure;

__attribute__((visibility("default"))) int fdatasync(int fildes)
{
    if (syncs_to_failure > 0 && --syncs_to_failure == 0) {
        errno = EIO;
        return -1;
    }
    return (int)syscall(SYS_fdatasync, fildes);
}

TEST(a_failed_sync_at_any_step_of_an_ingestion_leaves_a_database_that_opens) // P2
{
    struct db *db = new_db();
    int failures = 0;
    for (;; failures++) {
        syncs_to_failure = failures + 1;
        enum status status = db_run_ingest(run_of(db, TEXT("doubtful")), &fault);
        if (syncs_to_failure > 0)
            break;
        assert_int_not_equal(status, STATUS_DAMAGED);
        assert_ok(db_mend(db, &fault));
        assert_ok(db_run_ingest(run_of(db, TEXT("kept")), &fault));
        assert_stored(db, TEXT("kept"));
    }
    syncs_to_failure = 0;
    assert_true(failures >= 3);
    db_close(db);
}

TEST(a_database_that_could_not_be_reopened_is_mended_later)
{
    struct db *db = new_db();
    struct db_run *run = run_of(db, TEXT("lost"));
    require(unlink(path_of("%s/spill-0", scratch.text).text) == 0);
    struct path lock = path_of("%s/LOCK", scratch.text);
    require(unlink(lock.text) == 0 && mkdir(lock.text, S_IRWXU) == 0);
    assert_int_equal(db_run_ingest(run, &fault), STATUS_IO);
    assert_int_equal(db_scan(db, 0, TEXT("A"), TEXT("B"), NULL, NULL, &fault), STATUS_IO);
    assert_int_equal(db_mend(db, &fault), STATUS_IO);
    require(rmdir(lock.text) == 0);
    assert_ok(db_mend(db, &fault));
    assert_stored(db, TEXT(""));
    db_close(db);
}

TEST(a_run_that_refused_a_key_is_not_ingested_without_it)
{
    struct db *db = new_db();
    struct db_run *run = run_of(db, TEXT("partial"));
    db_run_add(run, key_of(0), TEXT("out of order"));
    assert_int_not_equal(db_run_ingest(run, &fault), STATUS_OK);
    assert_stored(db, TEXT(""));
    db_close(db);
}

TEST(a_link_to_live_data_that_a_crash_left_is_not_written_through)
{
    struct db *db = new_db();
    assert_ok(db_run_ingest(run_of(db, TEXT("live")), &fault));
    struct path newest;
    find_files("*.sst", &newest);
    require(link(newest.text, path_of("%s/spill-0", scratch.text).text) == 0);
    db_run_abandon(run_of(db, TEXT("other")));
    assert_stored(db, TEXT("live"));
    db_close(db);
}

static bool count_key(void *count, struct text key, struct text value)
{
    (void)key, (void)value;
    ++*(size_t *)count;
    return true;
}

TEST(a_damaged_scan_is_an_error_and_not_the_end_of_the_data) // P4
{
    struct db *db = new_db();
    assert_ok(db_run_ingest(run_of(db, TEXT("value")), &fault));
    struct path newest;
    find_files("*.sst", &newest);
    flip_byte(newest.text, size_of_file(newest.text) / 2);
    size_t count = 0;
    assert_int_equal(db_scan(db, 0, TEXT("A"), TEXT("Z"), count_key, &count, &fault),
                     STATUS_DAMAGED);
    assert_in_range(count, 1, RUN_KEYS - 1);
    db_close(db);
}

TEST(a_lost_marker_is_a_refusal_and_never_a_start_from_zero) // P5
{
    struct db *db = new_db();
    struct marker marker;
    assert_int_equal(archive_read_marker(db, 0, &marker, &fault), STATUS_DAMAGED);
    assert_contains(fault.text, "ID ceiling");
    db_close(db);
}

// Returns how many of the names cannot be read. None may be free.
static unsigned count_unavailable(unsigned names)
{
    unsigned count = 0;
    for (unsigned name = 0; name < names; name++) {
        enum status status = rig_ask(OP_AVAILABLE, name, "")->status;
        require(status == STATUS_NO || status == STATUS_UNAVAILABLE);
        count += status == STATUS_UNAVAILABLE;
    }
    return count;
}

TEST(a_flipped_byte_in_a_spill_never_frees_a_name) // P4
{
    rig_open(1);
    unsigned names = 0;
    rig_spill(&names, 1);
    struct path spill;
    find_files("rocksdb/*.sst", &spill);
    rig_spill(&names, 1);
    rig_stop();
    // First among the records, and then among the saved hashes too.
    flip_byte(spill.text, 100);
    assert_ok(rig_start(&fault));
    assert_true(count_unavailable(names) > 0);
    rig_stop();
    flip_byte(spill.text, 5000);
    assert_ok(rig_start(&fault));
    assert_true(count_unavailable(names) > 0);
    assert_false(rig_report(OP_STATUS)->filter_ready);
    rig_close();
}

// Cuts the MANIFEST short, and then puts it right again.
static void assert_truncations_are_refused(unsigned names)
{
    rig_stop();
    struct path manifest;
    find_files("rocksdb/MANIFEST-*", &manifest);
    static char whole[MIB];
    FILE *file = fopen(manifest.text, "r");
    require(file);
    size_t length = fread(whole, 1, sizeof whole, file);
    (void)fclose(file);

    size_t files = find_files("rocksdb/*.sst", NULL);
    const size_t sizes[] = {length - 1, length * 3 / 4, length / 2, 0};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        require(truncate(manifest.text, (off_t)sizes[i]) == 0);
        assert_int_not_equal(rig_start(&fault), STATUS_OK);
        assert_int_equal(find_files("rocksdb/*.sst", NULL), files);
        assert_contains(fault.text, "rocksdb");
    }
    overwrite(manifest.text, 0, (struct text){whole, length});
    assert_ok(rig_start(&fault));
    assert_int_equal(count_unavailable(names), 0);
    rig_close();
}

TEST(a_truncated_manifest_is_refused_and_no_file_is_deleted) // P2
{
    rig_open(1);
    unsigned names = 0;
    rig_spill(&names, 3);
    assert_int_equal(rig_ask(OP_CLAIM, names++, "ann")->status, STATUS_OK);
    assert_truncations_are_refused(names);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_new_database_has_left_sequence_zero),
        IN_SCRATCH(a_missing_database_is_never_made_anew),
        IN_SCRATCH(a_failed_ingestion_can_be_tried_again),
        IN_SCRATCH(a_failed_sync_at_any_step_of_an_ingestion_leaves_a_database_that_opens),
        IN_SCRATCH(a_database_that_could_not_be_reopened_is_mended_later),
        IN_SCRATCH(a_run_that_refused_a_key_is_not_ingested_without_it),
        IN_SCRATCH(a_link_to_live_data_that_a_crash_left_is_not_written_through),
        IN_SCRATCH(a_damaged_scan_is_an_error_and_not_the_end_of_the_data),
        IN_SCRATCH(a_lost_marker_is_a_refusal_and_never_a_start_from_zero),
        IN_SCRATCH(a_flipped_byte_in_a_spill_never_frees_a_name),
        IN_SCRATCH(a_truncated_manifest_is_refused_and_no_file_is_deleted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
