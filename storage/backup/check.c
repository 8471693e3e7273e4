#include "storage/backup/check.h"

#include "storage/backup/listing.h"
#include "storage/catalog_file.h"
#include "storage/document.h"

enum {
    PIECE_KEYS = 2048
};

static enum status check_document(void *store, const char *name, struct fault *fault)
{
    if (!listing_ends_with(name, ".json"))
        return STATUS_OK;
    return document_check(path_of("%s/%s", ((struct store *)store)->folder, name).text, fault);
}

struct reading_back {
    struct journal_reader reader;
    struct progress progress;
    struct throttle *throttle;
    uint64_t steps;
    enum status status;
    struct fault *fault;
};

static bool check_record(void *context, struct text key, struct text value)
{
    struct reading_back *back = context;
    struct record record;
    if (key.bytes[0] == KEY_NAME && key.bytes[KEY_FACET_AT] == FACET_HOLDER &&
        !record_decode(value, &record))
        back->status = FAIL(back->fault, STATUS_DAMAGED,
                            "RocksDB's record at %016jx makes no sense; run `dibs audit`",
                            (uintmax_t)key_hash(key));
    else if (++back->steps % PIECE_KEYS == 0)
        back->status = throttle_rest(back->throttle, back->fault);
    return back->status == STATUS_OK;
}

static enum status note_batch(struct journal_reader *reader, unsigned segment,
                              const struct progress *progress, struct text changes,
                              struct fault *fault)
{
    (void)segment;
    struct reading_back *back = CONTAINER_OF(reader, struct reading_back, reader);
    back->progress = *progress;
    back->steps += JOURNAL_BLOCK + changes.length;
    if (back->steps < JOURNAL_BATCH_MOST)
        return STATUS_OK;
    back->steps = 0;
    return throttle_rest(back->throttle, fault);
}

static enum status check_shard(struct store *store, unsigned shard, struct reading_back *back)
{
    struct fault *fault = back->fault;
    TRY(db_scan(store->db, shard, TEXT(""), TEXT("\xff"), check_record, back, fault));
    TRY(back->status);
    struct marker marker;
    TRY(archive_read_marker(store->db, shard, &marker, fault));
    back->progress = marker.progress;

    struct journal journal;
    journal_start(&journal, path_of("%s/" STORE_JOURNAL, store->folder).text,
                  &store->identity.charter, shard);
    enum status status = journal_open(&journal, fault);
    if (status == STATUS_OK)
        status = journal_replay(&journal, marker.progress.sequence, &back->reader, fault);
    journal_close(&journal);
    return status;
}

enum status check_store(struct store *store, struct check *check, struct throttle *throttle,
                        struct fault *fault)
{
    *check = (struct check){0};
    unsigned shard_count = store->identity.laid_out;
    TRY(listing_visit(store->folder, check_document, store, fault));
    if (shard_count == 0)
        return STATUS_OK;
    struct catalog *catalog;
    TRY(catalog_file_read(store->folder, &store->identity.charter, &catalog, fault));
    catalog_free(catalog);
    TRY(store_inspect(store, fault));
    TRY(db_open(&store->db, path_of("%s/" STORE_ROCKSDB, store->folder).text, shard_count, MIB,
                DB_LOOK, fault));
    for (unsigned shard = 0; shard < shard_count; shard++) {
        struct reading_back back = {.reader = {note_batch}, .throttle = throttle, .fault = fault};
        TRY(check_shard(store, shard, &back));
        tally_add(&check->tally, back.progress.tally, 1);
        check->id_ceiling = max_u64(check->id_ceiling, back.progress.id_ceiling);
        check->clock_ms = max_u64(check->clock_ms, back.progress.clock_ms);
    }
    return STATUS_OK;
}

enum status check_folder(const char *folder, struct check *check, struct throttle *throttle,
                         struct fault *fault)
{
    struct store store;
    enum status status = store_open(&store, folder, 0, fault);
    if (status == STATUS_OK)
        status = check_store(&store, check, throttle, fault);
    store_close(&store);
    return status;
}
