#include "storage/books/db.h"

#include "core/key.h"
#include "core/memory.h"
#include "storage/file.h"

#include <fcntl.h>
#include <pthread.h>
#include <rocksdb/c.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

// Compaction gives way to claims until this many sorted runs have piled up...
#define RUNS_TO_COMPACT 24
// ...and claims give way to compaction at this many.
#define RUNS_TO_WAIT 48

// A failed write to RocksDB's own files can abort the process, so the disk is never filled up.
#define SPARE_ROOM (8 * MIB)

static const char options_text[] =
    // A failed write to the LOG aborts the process, so next to nothing is written to it.
    "info_log_level=HEADER_LEVEL;keep_log_file_num=2;stats_dump_period_sec=0;"
    "stats_persist_period_sec=0;"
    // A new MANIFEST for each change. Were one appended to, a failed sync would leave it naming the
    // file that the failed ingestion deletes, and the store would not open.
    "max_manifest_file_size=1;"
    "max_open_files=512;max_file_opening_threads=1;skip_stats_update_on_db_open=true;"
    "max_background_jobs=2;compaction_readahead_size=262144;bytes_per_sync=1048576;"
    "write_buffer_size=65536;compression=kNoCompression;bottommost_compression=kNoCompression;"
    // Each merged run gets a level of its own, and so files of a bounded size.
    "compaction_style=kCompactionStyleUniversal;num_levels=32;target_file_size_base=67108864;"
    "compaction_options_universal={size_ratio=50;max_size_amplification_percent=200};"
    "level0_slowdown_writes_trigger=1000;level0_stop_writes_trigger=1000;"
    "soft_pending_compaction_bytes_limit=0;hard_pending_compaction_bytes_limit=0;"
    // Indexes and filters live in the cache, in small pieces (P8).
    "block_based_table_factory={format_version=5;checksum=kXXH3;block_align=true;"
    "filter_policy=bloomfilter:10;cache_index_and_filter_blocks=true;partition_filters=true;"
    "index_type=kTwoLevelIndexSearch;pin_top_level_index_and_filter=true}";

enum {
    FAMILIES_MOST = LIMIT_CORES + 1, // RocksDB's default family comes first
    FAMILY_NAME_SIZE = 24,
};

struct db {
    struct path folder;
    unsigned shard_count;
    rocksdb_options_t *options;
    rocksdb_readoptions_t *reading;
    pthread_mutex_t ingesting;  // so that none follows a failed one before the reopening
    pthread_rwlock_t reopening; // held for reading by whoever uses the members below
    rocksdb_t *rocks;           // NULL after a failure to reopen
    rocksdb_column_family_handle_t *families[FAMILIES_MOST];
    const rocksdb_snapshot_t *snapshots[LIMIT_CORES]; // each is one shard's alone
};

struct db_run {
    struct db *db;
    unsigned shard;
    struct path path;
    rocksdb_sstfilewriter_t *writer;
    char *error;
};

static enum status status_of(const struct db *db, const char *doing, char *error,
                             struct fault *fault)
{
    if (error == NULL)
        return STATUS_OK;
    bool corrupt = strncmp(error, "Corruption", strlen("Corruption")) == 0;
    fault_describe(fault, "cannot %s %s: %s; %s", doing, db->folder.text, error,
                   corrupt ? "restore the store from a copy" : "check the disk and the folder");
    rocksdb_free(error);
    return corrupt ? STATUS_DAMAGED : STATUS_IO;
}

static struct db *db_new(const char *folder, unsigned shard_count, size_t cache_size, char **error)
{
    struct db *db = allocate_zeroed(1, sizeof *db);
    db->folder = path_of("%s", folder);
    db->shard_count = shard_count;
    db->reading = rocksdb_readoptions_create();
    // Names are spread by hash, so a block's other records are never wanted. The tables and the
    // kernel cache what is.
    rocksdb_readoptions_set_fill_cache(db->reading, 0);
    db->ingesting = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    db->reopening = (pthread_rwlock_t)PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

    rocksdb_options_t *base = rocksdb_options_create();
    rocksdb_block_based_table_options_t *table = rocksdb_block_based_options_create();
    rocksdb_cache_t *cache = rocksdb_cache_create_lru(cache_size);
    rocksdb_block_based_options_set_block_cache(table, cache);
    rocksdb_options_set_block_based_table_factory(base, table);
    rocksdb_options_set_level0_file_num_compaction_trigger(base, RUNS_TO_COMPACT);
    db->options = rocksdb_options_create();
    rocksdb_get_options_from_string(base, options_text, db->options, error);
    rocksdb_cache_destroy(cache);
    rocksdb_block_based_options_destroy(table);
    rocksdb_options_destroy(base);
    return db;
}

static void open_rocks(struct db *db, enum db_access access, char **error)
{
    char names[FAMILIES_MOST][FAMILY_NAME_SIZE] = {"default"};
    const char *name_list[FAMILIES_MOST];
    const rocksdb_options_t *option_list[FAMILIES_MOST];
    int count = (int)db->shard_count + 1;
    for (int i = 0; i < count; i++) {
        if (i > 0)
            (void)snprintf(names[i], sizeof names[i], "shard-%d", i - 1);
        name_list[i] = names[i];
        option_list[i] = db->options;
    }
    if (access == DB_LOOK)
        db->rocks = rocksdb_open_for_read_only_column_families(
            db->options, db->folder.text, count, name_list, option_list, db->families, 0, error);
    else
        db->rocks = rocksdb_open_column_families(db->options, db->folder.text, count, name_list,
                                                 option_list, db->families, error);
}

static void release_snapshot(struct db *db, unsigned shard)
{
    if (db->snapshots[shard] != NULL)
        rocksdb_release_snapshot(db->rocks, db->snapshots[shard]);
    db->snapshots[shard] = NULL;
}

static void close_rocks(struct db *db)
{
    if (db->rocks == NULL)
        return;
    for (unsigned shard = 0; shard < db->shard_count; shard++)
        release_snapshot(db, shard);
    for (unsigned i = 0; i <= db->shard_count; i++)
        rocksdb_column_family_handle_destroy(db->families[i]);
    rocksdb_close(db->rocks);
    db->rocks = NULL;
}

void db_close(struct db *db)
{
    if (db == NULL)
        return;
    close_rocks(db);
    rocksdb_options_destroy(db->options);
    rocksdb_readoptions_destroy(db->reading);
    free(db);
}

// A database that has only ever ingested stays at sequence 0, where compaction can drop keys.
static void leave_sequence_zero(struct db *db, char **error)
{
    rocksdb_writeoptions_t *writing = rocksdb_writeoptions_create();
    rocksdb_flushoptions_t *flushing = rocksdb_flushoptions_create();
    rocksdb_put(db->rocks, writing, "dibs", strlen("dibs"), "", 0, error);
    if (*error == NULL)
        rocksdb_flush(db->rocks, flushing, error);
    rocksdb_flushoptions_destroy(flushing);
    rocksdb_writeoptions_destroy(writing);
}

enum status db_create(const char *folder, unsigned shard_count, struct fault *fault)
{
    TRY(file_make_folder(folder, fault));
    char *error = NULL;
    struct db *db = db_new(folder, shard_count, MIB, &error);
    rocksdb_options_set_create_if_missing(db->options, 1);
    rocksdb_options_set_create_missing_column_families(db->options, 1);
    if (error == NULL)
        open_rocks(db, DB_WRITE, &error);
    if (error == NULL)
        leave_sequence_zero(db, &error);
    enum status status = status_of(db, "make", error, fault);
    db_close(db);
    return status;
}

enum status db_open(struct db **opened, const char *folder, unsigned shard_count, size_t cache_size,
                    enum db_access access, struct fault *fault)
{
    char *error = NULL;
    struct db *db = db_new(folder, shard_count, cache_size, &error);
    if (error == NULL)
        open_rocks(db, access, &error);
    enum status status = status_of(db, "open", error, fault);
    if (status != STATUS_OK)
        db_close(db);
    *opened = status == STATUS_OK ? db : NULL;
    return status;
}

// Returns the shard's family, or NULL with an error. Either way, leave() follows.
static rocksdb_column_family_handle_t *enter(struct db *db, unsigned shard, char **error)
{
    pthread_rwlock_rdlock(&db->reopening);
    if (db->rocks != NULL)
        return db->families[shard + 1];
    *error = strdup("it is closed");
    return NULL;
}

static void leave(struct db *db)
{
    pthread_rwlock_unlock(&db->reopening);
}

enum status db_get(struct db *db, unsigned shard, struct text key, char **value, size_t *length,
                   struct fault *fault)
{
    char *error = NULL;
    *value = NULL;
    *length = 0;
    rocksdb_column_family_handle_t *family = enter(db, shard, &error);
    if (family != NULL)
        *value =
            rocksdb_get_cf(db->rocks, db->reading, family, key.bytes, key.length, length, &error);
    leave(db);
    return status_of(db, "read", error, fault);
}

static void iterate(rocksdb_iterator_t *iterator, db_visitor *visit, void *context)
{
    for (; rocksdb_iter_valid(iterator); rocksdb_iter_next(iterator)) {
        struct text key;
        struct text value;
        key.bytes = rocksdb_iter_key(iterator, &key.length);
        value.bytes = rocksdb_iter_value(iterator, &value.length);
        if (!visit(context, key, value))
            return;
    }
}

static enum status scan(struct db *db, unsigned shard, enum db_view view, struct text start,
                        struct text end, db_visitor *visit, void *context, struct fault *fault)
{
    char *error = NULL;
    rocksdb_column_family_handle_t *family = enter(db, shard, &error);
    if (family != NULL && view == DB_SNAPSHOT && db->snapshots[shard] == NULL) {
        error = strdup("it was reopened meanwhile");
    } else if (family != NULL) {
        rocksdb_readoptions_t *reading = rocksdb_readoptions_create();
        rocksdb_readoptions_set_snapshot(reading,
                                         view == DB_SNAPSHOT ? db->snapshots[shard] : NULL);
        rocksdb_readoptions_set_fill_cache(reading, 0);
        rocksdb_readoptions_set_iterate_upper_bound(reading, end.bytes, end.length);
        rocksdb_iterator_t *iterator = rocksdb_create_iterator_cf(db->rocks, reading, family);
        rocksdb_iter_seek(iterator, start.bytes, start.length);
        iterate(iterator, visit, context);
        // Damage looks like the end of the data, but for this.
        rocksdb_iter_get_error(iterator, &error);
        rocksdb_iter_destroy(iterator);
        rocksdb_readoptions_destroy(reading);
    }
    leave(db);
    return status_of(db, "scan", error, fault);
}

enum status db_scan(struct db *db, unsigned shard, struct text start, struct text end,
                    db_visitor *visit, void *context, struct fault *fault)
{
    return scan(db, shard, DB_PRESENT, start, end, visit, context, fault);
}

enum status db_scan_names(struct db *db, unsigned shard, enum db_view view,
                          struct interval interval, db_visitor *visit, void *context,
                          struct fault *fault)
{
    struct key_bounds bounds = key_bounds(interval);
    return scan(db, shard, view, (struct text){bounds.start, sizeof bounds.start},
                (struct text){bounds.end, sizeof bounds.end}, visit, context, fault);
}

static void replace_snapshot(struct db *db, unsigned shard, bool with_new)
{
    pthread_rwlock_rdlock(&db->reopening);
    release_snapshot(db, shard);
    if (with_new && db->rocks != NULL)
        db->snapshots[shard] = rocksdb_create_snapshot(db->rocks);
    leave(db);
}

void db_take_snapshot(struct db *db, unsigned shard)
{
    replace_snapshot(db, shard, true);
}

void db_drop_snapshot(struct db *db, unsigned shard)
{
    replace_snapshot(db, shard, false);
}

// RocksDB gives this one only as text.
static uint64_t backlog_of(struct db *db, rocksdb_column_family_handle_t *family)
{
    uint64_t files;
    char *number = rocksdb_property_value_cf(db->rocks, family, "rocksdb.num-files-at-level0");
    if (number == NULL || !text_to_number(text_of(number), &files))
        files = 0;
    rocksdb_free(number);
    return files;
}

bool db_weigh(struct db *db, struct store_report *report)
{
    struct statvfs disk;
    if (statvfs(db->folder.text, &disk) != 0)
        return false;
    report->disk_size = (uint64_t)disk.f_blocks * disk.f_frsize;
    report->disk_free = (uint64_t)disk.f_bavail * disk.f_frsize;
    char *error = NULL;
    bool is_open = enter(db, 0, &error) != NULL;
    if (is_open)
        rocksdb_property_int(db->rocks, "rocksdb.num-running-compactions", &report->compactions);
    for (unsigned shard = 0; is_open && shard < db->shard_count; shard++) {
        rocksdb_column_family_handle_t *family = db->families[shard + 1];
        report->families[shard].backlog = backlog_of(db, family);
        rocksdb_property_int_cf(db->rocks, family, "rocksdb.live-sst-files-size",
                                &report->families[shard].bytes);
    }
    leave(db);
    free(error);
    return is_open;
}

bool db_is_behind(struct db *db, unsigned shard)
{
    char *error = NULL;
    uint64_t files = 0;
    uint64_t failures = 0;
    rocksdb_column_family_handle_t *family = enter(db, shard, &error);
    if (family != NULL) {
        files = backlog_of(db, family);
        // Those of every family are counted in the default one.
        rocksdb_property_int_cf(db->rocks, db->families[0], "rocksdb.background-errors", &failures);
    }
    leave(db);
    free(error);
    // A compaction that failed will not catch up. The next ingestion says why, and reopens.
    return files >= RUNS_TO_WAIT && failures == 0;
}

static bool has_room(const struct db *db, uint64_t size)
{
    struct statvfs disk;
    return statvfs(db->folder.text, &disk) != 0 ||
           disk.f_bavail * disk.f_frsize >= size + SPARE_ROOM;
}

enum status db_checkpoint(struct db *db, const char *folder, struct fault *fault)
{
    char *error = NULL;
    rocksdb_checkpoint_t *checkpoint = NULL;
    if (enter(db, 0, &error) != NULL)
        checkpoint = rocksdb_checkpoint_object_create(db->rocks, &error);
    if (checkpoint != NULL) {
        rocksdb_checkpoint_create(checkpoint, folder, 0, &error);
        rocksdb_checkpoint_object_destroy(checkpoint);
    }
    leave(db);
    return status_of(db, "make a checkpoint of", error, fault);
}

static enum status compact_family(struct db *db, unsigned index, struct fault *fault)
{
    char *error = NULL;
    uint64_t size = 0;
    if (enter(db, 0, &error) != NULL)
        rocksdb_property_int_cf(db->rocks, db->families[index], "rocksdb.live-sst-files-size",
                                &size);
    bool fits = has_room(db, size);
    if (error == NULL && fits) {
        rocksdb_compactoptions_t *options = rocksdb_compactoptions_create();
        rocksdb_compactoptions_set_exclusive_manual_compaction(options, 0);
        rocksdb_compact_range_cf_opt(db->rocks, db->families[index], options, NULL, 0, NULL, 0);
        rocksdb_compactoptions_destroy(options);
    }
    leave(db);
    TRY(status_of(db, "compact", error, fault));
    if (!fits)
        return FAIL(fault, STATUS_IO, "the disk under %s needs %juM free for this; make room",
                    db->folder.text, (uintmax_t)(size + SPARE_ROOM) / MIB + 1);
    return STATUS_OK;
}

enum status db_compact(struct db *db, unsigned shard, struct fault *fault)
{
    return compact_family(db, shard + 1, fault);
}

// Each MANIFEST has the state before one change, and that change. The default family has one key.
enum status db_renew_manifest(struct db *db, struct fault *fault)
{
    return compact_family(db, 0, fault);
}

void db_interrupt(struct db *db)
{
    pthread_rwlock_rdlock(&db->reopening);
    if (db->rocks != NULL)
        rocksdb_disable_manual_compaction(db->rocks);
    leave(db);
}

bool db_has_snapshots(struct db *db)
{
    uint64_t count = 0;
    pthread_rwlock_rdlock(&db->reopening);
    if (db->rocks != NULL)
        rocksdb_property_int(db->rocks, "rocksdb.num-snapshots", &count);
    leave(db);
    return count > 0;
}

struct db_files db_live_files(struct db *db)
{
    struct db_files files = {0};
    pthread_rwlock_rdlock(&db->reopening);
    if (db->rocks != NULL) {
        const rocksdb_livefiles_t *live = rocksdb_livefiles(db->rocks);
        files.count = (size_t)rocksdb_livefiles_count(live);
        files.numbers = allocate_zeroed(files.count + 1, sizeof *files.numbers);
        for (size_t i = 0; i < files.count; i++) // such as "/000012.sst"
            files.numbers[i] = strtoull(rocksdb_livefiles_name(live, (int)i) + 1, NULL, 10);
        rocksdb_livefiles_destroy(live);
    }
    leave(db);
    return files;
}

struct db_run *db_run_begin(struct db *db, unsigned shard)
{
    struct db_run *run = allocate(sizeof *run);
    *run = (struct db_run){db, shard, path_of("%s/spill-%u", db->folder.text, shard), NULL, NULL};
    // Ingestion links the file in and then unlinks this name. A crash between the two leaves a
    // second name for live data, which must not be written through.
    unlink(run->path.text);
    rocksdb_envoptions_t *environment = rocksdb_envoptions_create();
    run->writer = rocksdb_sstfilewriter_create(environment, db->options);
    rocksdb_envoptions_destroy(environment);
    rocksdb_sstfilewriter_open(run->writer, run->path.text, &run->error);
    return run;
}

void db_run_add(struct db_run *run, struct text key, struct text value)
{
    if (run->error != NULL)
        return;
    if (value.length == 0)
        rocksdb_sstfilewriter_delete(run->writer, key.bytes, key.length, &run->error);
    else
        rocksdb_sstfilewriter_put(run->writer, key.bytes, key.length, value.bytes, value.length,
                                  &run->error);
}

void db_run_clear(struct db_run *run, struct interval interval)
{
    struct key_bounds bounds = key_bounds(interval);
    if (run->error == NULL)
        rocksdb_sstfilewriter_delete_range(run->writer, bounds.start, sizeof bounds.start,
                                           bounds.end, sizeof bounds.end, &run->error);
}

void db_run_abandon(struct db_run *run)
{
    rocksdb_sstfilewriter_destroy(run->writer);
    unlink(run->path.text);
    rocksdb_free(run->error);
    free(run);
}

static enum status reopen(struct db *db, struct fault *fault)
{
    char *error = NULL;
    db_interrupt(db); // or every read would wait for the end of a purge
    pthread_rwlock_wrlock(&db->reopening);
    close_rocks(db);
    open_rocks(db, DB_WRITE, &error);
    pthread_rwlock_unlock(&db->reopening);
    return status_of(db, "open", error, fault);
}

enum status db_mend(struct db *db, struct fault *fault)
{
    pthread_mutex_lock(&db->ingesting);
    enum status status = db->rocks == NULL ? reopen(db, fault) : STATUS_OK;
    pthread_mutex_unlock(&db->ingesting);
    return status;
}

static enum status ingest(struct db_run *run, struct fault *fault)
{
    struct db *db = run->db;
    if (!has_room(db, 0))
        return FAIL(fault, STATUS_IO, "the disk under %s is full; make room", db->folder.text);

    char *error = NULL;
    pthread_mutex_lock(&db->ingesting);
    rocksdb_column_family_handle_t *family = enter(db, run->shard, &error);
    if (family != NULL) {
        rocksdb_ingestexternalfileoptions_t *options = rocksdb_ingestexternalfileoptions_create();
        rocksdb_ingestexternalfileoptions_set_move_files(options, 1);
        const char *files[] = {run->path.text};
        rocksdb_ingest_external_file_cf(db->rocks, family, files, 1, options, &error);
        rocksdb_ingestexternalfileoptions_destroy(options);
    }
    leave(db);
    // RocksDB aborts if an ingestion is tried again after one has failed.
    if (error != NULL)
        (void)reopen(db, fault);
    pthread_mutex_unlock(&db->ingesting);
    return status_of(db, "add a file to", error, fault);
}

// The writer drops its pages from the kernel's cache, but the newest names are the likeliest to be
// asked for again.
static void read_ahead(const struct db_run *run)
{
    int file = open(run->path.text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return;
    for (off_t at = 0, size = lseek(file, 0, SEEK_END); at < size; at += (off_t)(128 * KIB))
        (void)posix_fadvise(file, at, 128 * KIB, POSIX_FADV_WILLNEED);
    close(file);
}

enum status db_run_ingest(struct db_run *run, struct fault *fault)
{
    if (run->error == NULL)
        rocksdb_sstfilewriter_finish(run->writer, &run->error);
    enum status status = status_of(run->db, "write a file in", run->error, fault);
    run->error = NULL;
    if (status == STATUS_OK) {
        read_ahead(run);
        status = ingest(run, fault);
    }
    db_run_abandon(run);
    return status;
}
