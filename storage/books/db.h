// A node's RocksDB, with a column family for each shard. Data enters it only by ingestion. Every
// call blocks, and any thread but a reactor may make it.
#pragma once

#include "core/interval.h"
#include "core/report.h"
#include "core/status.h"
#include "core/text.h"

struct db;

MUST_CHECK enum status db_create(const char *folder, unsigned shard_count, struct fault *fault);

// Opening for writing deletes the files that a damaged MANIFEST has forgotten, so look first.
enum db_access {
    DB_LOOK,
    DB_WRITE,
};

MUST_CHECK enum status db_open(struct db **opened, const char *folder, unsigned shard_count,
                               size_t cache_size, enum db_access access, struct fault *fault);
void db_close(struct db *db);

// Opens the database again, if a failure has left it closed.
MUST_CHECK enum status db_mend(struct db *db, struct fault *fault);

// `*value` is for free(), and NULL if there is none. An error never means that there is none (P4).
MUST_CHECK enum status db_get(struct db *db, unsigned shard, struct text key, char **value,
                              size_t *length, struct fault *fault);

// Calls `visit` for each key from `start` up to but not including `end`, until it returns false.
typedef bool db_visitor(void *context, struct text key, struct text value);
MUST_CHECK enum status db_scan(struct db *db, unsigned shard, struct text start, struct text end,
                               db_visitor *visit, void *context, struct fault *fault);

// Keeps the shard's data as it is now, in place of any earlier snapshot. A reopening loses it.
void db_take_snapshot(struct db *db, unsigned shard);
void db_drop_snapshot(struct db *db, unsigned shard);

enum db_view {
    DB_PRESENT,
    DB_SNAPSHOT,
};

// db_scan for the names in an interval of hashes.
MUST_CHECK enum status db_scan_names(struct db *db, unsigned shard, enum db_view view,
                                     struct interval interval, db_visitor *visit, void *context,
                                     struct fault *fault);

// False if the database or its disk cannot be asked.
MUST_CHECK bool db_weigh(struct db *db, struct store_report *report);

// Whether so many files await compaction that no more should be added yet.
bool db_is_behind(struct db *db, unsigned shard);

// Makes a new folder that is a whole database, with hard links to the sorted files.
MUST_CHECK enum status db_checkpoint(struct db *db, const char *folder, struct fault *fault);

// Rewrites all of a shard's files, without what has been deleted. It may fail without saying so.
MUST_CHECK enum status db_compact(struct db *db, unsigned shard, struct fault *fault);
// Starts a MANIFEST that names none of the files that have been replaced.
MUST_CHECK enum status db_renew_manifest(struct db *db, struct fault *fault);
// Ends those two, now and from now on. For a daemon that is stopping.
void db_interrupt(struct db *db);
bool db_has_snapshots(struct db *db);

// The sorted files in use.
struct db_files {
    uint64_t *numbers; // for free()
    size_t count;
};
struct db_files db_live_files(struct db *db);

// A sorted file in the making. It remembers its first error, which db_run_ingest reports.
struct db_run;
struct db_run *db_run_begin(struct db *db, unsigned shard);
// Keys must rise. An empty value deletes.
void db_run_add(struct db_run *run, struct text key, struct text value);
// Deletes the names of earlier runs. It may come at any point.
void db_run_clear(struct db_run *run, struct interval interval);
// Each of these ends the run.
MUST_CHECK enum status db_run_ingest(struct db_run *run, struct fault *fault);
void db_run_abandon(struct db_run *run);
