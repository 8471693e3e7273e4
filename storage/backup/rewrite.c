#include "storage/backup/rewrite.h"

#include "storage/backup/listing.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    POLL_US = 5000,
    POLLS_MOST = 6000,
};

struct rewrite {
    const struct store *store;
    struct throttle *throttle;
    struct path folder;
    uint64_t newest; // of the files that may hold what was deleted
    struct db_files live;
};

// A step fails with STATUS_TRYAGAIN for as long as it has to wait.
static enum status await(struct rewrite *rewrite,
                         enum status (*step)(struct rewrite *rewrite, struct fault *fault),
                         struct fault *fault)
{
    enum status status;
    for (unsigned polls = 0;
         (status = step(rewrite, fault)) == STATUS_TRYAGAIN && polls < POLLS_MOST; polls++) {
        usleep(POLL_US);
        TRY(throttle_rest(rewrite->throttle, fault));
    }
    return status;
}

// Compaction keeps what any snapshot can see.
static enum status lack_snapshots(struct rewrite *rewrite, struct fault *fault)
{
    if (db_has_snapshots(rewrite->store->db))
        return FAIL(fault, STATUS_TRYAGAIN, "an audit is still reading; try again after it");
    return STATUS_OK;
}

// A MANIFEST has the first and the last key of each sorted file.
static bool may_hold_names(const char *name, uint64_t *number)
{
    return listing_number(name, "", ".sst", number) ||
           listing_number(name, "MANIFEST-", "", number);
}

static bool is_among(const struct db_files *files, uint64_t number)
{
    for (size_t i = 0; i < files->count; i++)
        if (files->numbers[i] == number)
            return true;
    return false;
}

static void list_live(struct rewrite *rewrite)
{
    free(rewrite->live.numbers);
    rewrite->live = db_live_files(rewrite->store->db);
}

static enum status note_newest(void *context, const char *name, struct fault *fault)
{
    (void)fault;
    struct rewrite *rewrite = context;
    uint64_t number;
    if (may_hold_names(name, &number))
        rewrite->newest = max_u64(rewrite->newest, number);
    return STATUS_OK;
}

static enum status refuse_obsolete(void *context, const char *name, struct fault *fault)
{
    const struct rewrite *rewrite = context;
    uint64_t number;
    if (may_hold_names(name, &number) && number <= rewrite->newest &&
        !is_among(&rewrite->live, number))
        return FAIL(fault, STATUS_TRYAGAIN, "RocksDB has not deleted %s/%s; try again",
                    rewrite->folder.text, name);
    return STATUS_OK;
}

static enum status lack_obsolete_files(struct rewrite *rewrite, struct fault *fault)
{
    list_live(rewrite);
    return listing_visit(rewrite->folder.text, refuse_obsolete, rewrite, fault);
}

// A compaction reports no failure, so its work is looked at.
static enum status compact(struct rewrite *rewrite, const struct db_files *old, struct fault *fault)
{
    const struct store *store = rewrite->store;
    for (unsigned shard = 0; shard < store->identity.charter.shard_count; shard++)
        TRY(db_compact(store->db, shard, fault));
    TRY(listing_visit(rewrite->folder.text, note_newest, rewrite, fault));
    TRY(db_renew_manifest(store->db, fault));
    list_live(rewrite);
    for (size_t i = 0; i < old->count; i++)
        if (is_among(&rewrite->live, old->numbers[i]))
            return FAIL(fault, STATUS_IO,
                        "RocksDB could not rewrite %s/%06ju.sst; check the disk, and run `dibs "
                        "audit`",
                        rewrite->folder.text, (uintmax_t)old->numbers[i]);
    return await(rewrite, lack_obsolete_files, fault);
}

enum status rewrite_archives(const struct store *store, struct throttle *throttle,
                             struct fault *fault)
{
    struct rewrite rewrite = {.store = store,
                              .throttle = throttle,
                              .folder = path_of("%s/" STORE_ROCKSDB, store->folder)};
    TRY(await(&rewrite, lack_snapshots, fault));
    // The first time, this only moves a file, which would pass for one that was not rewritten.
    TRY(db_renew_manifest(store->db, fault));
    struct db_files old = db_live_files(store->db);
    enum status status = compact(&rewrite, &old, fault);
    free(old.numbers);
    free(rewrite.live.numbers);
    TRY(status);
    return file_sync_parent(path_of("%s/CURRENT", rewrite.folder.text).text, fault);
}
