#include "storage/store.h"

#include "storage/backup/keeper.h"
#include "storage/catalog_file.h"
#include "storage/map_file.h"
#include "storage/token_file.h"

#include <dirent.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct path inside(const struct store *store, const char *name)
{
    return path_of("%s/%s", store->folder, name);
}

static bool has(const struct store *store, const char *name)
{
    return access(inside(store, name).text, F_OK) == 0 || errno == EACCES;
}

static enum status begin(struct store *store, const char *folder, struct fault *fault)
{
    *store = (struct store){.folder = folder, .lock = -1};
    if (folder[0] == '\0' || strlen(folder) > PATH_FOLDER_MOST)
        return FAIL(fault, STATUS_ERR, "--data needs a path of 1 to %d bytes", PATH_FOLDER_MOST);
    return STATUS_OK;
}

static enum status lock(struct store *store, struct fault *fault)
{
    store->lock =
        open(inside(store, STORE_LOCK).text, O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (store->lock < 0)
        return FAIL(fault, STATUS_IO, "cannot write in %s: %m; run dibsd as the folder's owner",
                    store->folder);
    if (!file_lock(store->lock))
        return FAIL(fault, STATUS_ERR,
                    "%s is locked by another dibsd; stop that one, or choose another --data",
                    store->folder);
    return STATUS_OK;
}

// A new file system has lost+found, and an init that was cut short leaves the last two.
static int is_content(const struct dirent *entry)
{
    static const char *const ignored[] = {".", "..", "lost+found", STORE_LOCK,
                                          (STORE_IDENTITY ".new")};
    for (size_t i = 0; i < COUNT_OF(ignored); i++)
        if (strcmp(entry->d_name, ignored[i]) == 0)
            return false;
    return true;
}

static enum status require_empty(const struct store *store, struct fault *fault)
{
    struct dirent **entries;
    int count = scandir(store->folder, &entries, is_content, NULL);
    if (count < 0)
        return FAIL(fault, STATUS_IO, "cannot read %s: %m; choose another --data", store->folder);
    for (int i = 0; i < count; i++)
        free(entries[i]);
    free(entries);
    if (has(store, STORE_IDENTITY))
        return FAIL(fault, STATUS_ERR,
                    "%s already holds a store, which is never overwritten; use `dibsd serve`",
                    store->folder);
    if (count > 0)
        return FAIL(fault, STATUS_ERR, "%s is not empty; choose an empty folder or a new one",
                    store->folder);
    return STATUS_OK;
}

enum status store_take_empty(struct store *store, const char *folder, struct fault *fault)
{
    TRY(begin(store, folder, fault));
    TRY(file_make_folder(store->folder, fault));
    TRY(require_empty(store, fault));
    TRY(lock(store, fault));
    return require_empty(store, fault); // another init may have had the lock
}

static enum status init(struct store *store, const struct charter *wanted, uint64_t now_ms,
                        struct fault *fault)
{
    store->identity.charter = *wanted;
    TRY(identity_invent(&store->identity, now_ms, fault));
    return identity_write(inside(store, STORE_IDENTITY).text, &store->identity, fault);
}

enum status store_init(const char *folder, const struct charter *wanted, uint64_t now_ms,
                       struct fault *fault)
{
    struct store store;
    enum status status = store_take_empty(&store, folder, fault);
    if (status == STATUS_OK)
        status = init(&store, wanted, now_ms, fault);
    store_close(&store);
    return status;
}

static bool weigh(struct scales *scales, struct store_report *report)
{
    return db_weigh(CONTAINER_OF(scales, struct store, scales)->db, report);
}

enum status store_open(struct store *store, const char *folder, unsigned core_count,
                       struct fault *fault)
{
    TRY(begin(store, folder, fault));
    store->scales.weigh = weigh;
    if (!has(store, STORE_IDENTITY))
        return FAIL(fault, STATUS_ERR,
                    "there is no dibs store in %s; check --data and that its disk is mounted, or "
                    "make a new store with `dibsd init`",
                    folder);
    TRY(lock(store, fault));
    TRY(identity_read(inside(store, STORE_IDENTITY).text, &store->identity, fault));

    struct charter *charter = &store->identity.charter;
    if (charter->shard_count == 0 && (has(store, STORE_JOURNAL) || has(store, STORE_ROCKSDB)))
        return FAIL(fault, STATUS_DAMAGED,
                    "%s is older than the data beside it; restore the store from a copy",
                    inside(store, STORE_IDENTITY).text);
    struct tokens *tokens;
    TRY(token_file_read(folder, charter, &tokens, fault));
    charter->tokens = tokens;
    uint64_t workers = charter->last_worker - charter->first_worker + 1;
    charter->shard_count = (unsigned)max_u64(charter->shard_count, min_u64(core_count, workers));
    return STATUS_OK;
}

static enum status lay_out_shard(struct store *store, unsigned shard, size_t segment_size,
                                 uint64_t now_ms, struct fault *fault)
{
    // The first shards share the hashes. Later ones get theirs by moves.
    struct interval plot = map_interval(store->identity.charter.map, shard);
    TRY(archive_create(store->db, shard, store->identity.charter.store_id,
                       store->identity.laid_out == 0 ? &plot : NULL,
                       max_u64(now_ms, store->identity.created_ms), fault));
    struct journal journal;
    journal_start(&journal, inside(store, STORE_JOURNAL).text, &store->identity.charter, shard);
    enum status status = journal_prepare(&journal, 0, segment_size, fault);
    if (status == STATUS_OK)
        status = journal_prepare(&journal, 1, segment_size, fault);
    journal_close(&journal);
    return status;
}

// The identity is written before and after, so that a start that was cut short is simply done
// again, and one that finished never is.
static enum status lay_out(struct store *store, size_t segment_size, uint64_t now_ms,
                           struct fault *fault)
{
    struct identity *identity = &store->identity;
    unsigned shard_count = identity->charter.shard_count;
    TRY(identity_write(inside(store, STORE_IDENTITY).text, identity, fault));
    if (identity->laid_out == 0) {
        struct catalog *catalog = catalog_new();
        enum status status = catalog_file_write(store->folder, &identity->charter, catalog, fault);
        catalog_free(catalog);
        TRY(status);
    }
    identity->charter.map->spreading = identity->laid_out > 0;
    TRY(map_file_write(store->folder, &identity->charter, identity->charter.map, fault));
    TRY(file_make_folder(inside(store, STORE_JOURNAL).text, fault));
    TRY(db_create(inside(store, STORE_ROCKSDB).text, shard_count, fault));
    TRY(db_open(&store->db, inside(store, STORE_ROCKSDB).text, shard_count, MIB, DB_WRITE, fault));
    for (unsigned shard = identity->laid_out; shard < shard_count; shard++)
        TRY(lay_out_shard(store, shard, segment_size, now_ms, fault));
    db_close(store->db);
    store->db = NULL;
    identity->laid_out = shard_count;
    return identity_write(inside(store, STORE_IDENTITY).text, identity, fault);
}

// A truncated MANIFEST opens without an error. The journal knows what RocksDB must have.
static enum status check_not_behind(struct store *store, unsigned shard, struct fault *fault)
{
    struct marker marker;
    TRY(archive_read_marker(store->db, shard, &marker, fault));
    if (marker.store_id != store->identity.charter.store_id)
        return FAIL(fault, STATUS_DAMAGED, "%s is another store's; restore the store from a copy",
                    inside(store, STORE_ROCKSDB).text);
    struct journal journal;
    journal_start(&journal, inside(store, STORE_JOURNAL).text, &store->identity.charter, shard);
    uint64_t oldest;
    // A journal that cannot be read is its own shard's trouble, and recovery reports it (P7).
    bool behind = journal_open(&journal, fault) == STATUS_OK &&
                  journal_oldest(&journal, &oldest, fault) == STATUS_OK &&
                  oldest > marker.progress.sequence + 1;
    journal_close(&journal);
    if (behind)
        return FAIL(fault, STATUS_DAMAGED,
                    "%s is behind its journal: its MANIFEST, or the start of %s or %s, is damaged; "
                    "restore the store from a copy",
                    inside(store, STORE_ROCKSDB).text, journal.segments[0].path.text,
                    journal.segments[1].path.text);
    return STATUS_OK;
}

enum status store_inspect(struct store *store, struct fault *fault)
{
    struct charter *charter = &store->identity.charter;
    unsigned laid_out = store->identity.laid_out;
    if (laid_out == 0) {
        charter->map = map_new_even(charter->shard_count);
        return STATUS_OK;
    }
    struct map *map;
    enum status status = map_file_read(store->folder, charter, &map, fault);
    charter->map = map;
    TRY(status);
    TRY(db_open(&store->db, inside(store, STORE_ROCKSDB).text, laid_out, MIB, DB_LOOK, fault));
    for (unsigned shard = 0; shard < laid_out; shard++)
        TRY(check_not_behind(store, shard, fault));
    db_close(store->db);
    store->db = NULL;
    return STATUS_OK;
}

// An older map would plan moves under epochs that have been used.
static enum status check_map_is_current(const struct store *store, struct fault *fault)
{
    for (unsigned shard = 0; shard < store->identity.charter.shard_count; shard++) {
        const struct standing *standing = &store->shards[shard]->books.standing;
        for (size_t at = 0; at < standing->length; at += entry_size(standing->entries + at)) {
            const char *entry = standing->entries + at;
            if (entry_key(entry).bytes[0] == KEY_HANDOVER &&
                load_le64(entry_value(entry).bytes) > store->identity.charter.map->epoch)
                return FAIL(fault, STATUS_DAMAGED,
                            "%s is older than the data beside it; restore the store from a copy",
                            inside(store, "map.json").text);
        }
    }
    return STATUS_OK;
}

static void *recover_shard(void *shard)
{
    return shard_recover(shard) == STATUS_OK ? shard : NULL;
}

static enum status recover_shards(struct store *store, struct fault *fault)
{
    unsigned shard_count = store->identity.charter.shard_count;
    pthread_t threads[LIMIT_CORES];
    unsigned started = 0;
    while (started < shard_count && (errno = pthread_create(&threads[started], NULL, recover_shard,
                                                            store->shards[started])) == 0)
        started++;
    enum status status = STATUS_OK;
    if (started < shard_count)
        status = FAIL(fault, STATUS_IO, "cannot start a thread: %m; raise the limit on tasks");
    unsigned serving = 0;
    for (unsigned i = 0; i < started; i++) {
        void *recovered;
        pthread_join(threads[i], &recovered);
        serving += recovered != NULL;
    }
    TRY(status);
    if (serving == 0)
        return FAIL(fault, STATUS_DAMAGED, "%s", store->shards[0]->problem.text);
    for (unsigned i = 0; i < shard_count; i++)
        if (store->shards[i]->state != SHARD_SERVING)
            warnx("shard %u is out of service: %s", i, store->shards[i]->problem.text);
    return STATUS_OK;
}

enum status store_start(struct store *store, struct store_sizes sizes, uint64_t now_ms,
                        struct fault *fault)
{
    struct charter *charter = &store->identity.charter;
    TRY(store_inspect(store, fault));
    if (store->identity.laid_out < charter->shard_count)
        TRY(lay_out(store, sizes.books.table, now_ms, fault));
    TRY(db_open(&store->db, inside(store, STORE_ROCKSDB).text, charter->shard_count, sizes.cache,
                DB_WRITE, fault));
    struct catalog *catalog;
    TRY(catalog_file_read(store->folder, charter, &catalog, fault));
    charter->catalog = catalog;
    steward_open(&store->steward, charter, store->folder);
    store->steward.db = store->db;
    TRY(keeper_new(store, &store->steward.deputy, fault));
    store->limiter = limiter_new(sizes.limiter, charter->seed);
    for (unsigned i = 0; i < charter->shard_count; i++)
        store->shards[i] = shard_new(inside(store, STORE_JOURNAL).text, store->db, charter, i,
                                     sizes.books, store->limiter);
    TRY(recover_shards(store, fault));
    return check_map_is_current(store, fault);
}

void store_close(struct store *store)
{
    for (size_t i = 0; i < LIMIT_CORES && store->shards[i] != NULL; i++)
        shard_free(store->shards[i]);
    db_close(store->db);
    if (store->steward.deputy != NULL)
        keeper_free(store->steward.deputy);
    steward_close(&store->steward);
    free(store->limiter);
    if (store->identity.charter.catalog != NULL)
        catalog_free(store->identity.charter.catalog);
    free(store->identity.charter.map);
    tokens_free(store->identity.charter.tokens);
    if (store->lock >= 0)
        close(store->lock);
}
