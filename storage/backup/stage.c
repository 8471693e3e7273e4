#include "storage/backup/stage.h"

#include "storage/backup/check.h"
#include "storage/backup/listing.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// After the batches of a staged segment, for the first of the restored shard.
#define SEGMENT_SPARE (4 * JOURNAL_BLOCK)

static struct path staged(const struct store *store, const char *name)
{
    return path_of("%s/backup.tmp/%s", store->folder, name);
}

enum status stage_remove(const struct store *store, struct fault *fault)
{
    return listing_remove(staged(store, "").text, fault);
}

// The batches that a checkpoint lacks all go into the first segment of a new journal.
struct excerpt {
    struct journal_reader reader;
    struct journal journal;
};

static enum status put(const struct segment *segment, struct journal_write write,
                       struct fault *fault)
{
    if (pwrite(segment->file, write.bytes, write.length, (off_t)write.offset) !=
        (ssize_t)write.length)
        return FAIL(fault, STATUS_IO, "cannot write %s; check the disk's room", segment->path.text);
    return STATUS_OK;
}

static enum status copy_batch(struct journal_reader *reader, unsigned segment,
                              const struct progress *progress, struct text changes,
                              struct fault *fault)
{
    (void)segment;
    struct journal *journal = &CONTAINER_OF(reader, struct excerpt, reader)->journal;
    return put(&journal->segments[0], journal_append(journal, progress, changes), fault);
}

static enum status begin_segment(struct segment *segment, struct fault *fault)
{
    segment->size = SIZE_MAX;
    segment->file =
        open(segment->path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (segment->file < 0)
        return FAIL(fault, STATUS_IO, "cannot make %s: %m", segment->path.text);
    return STATUS_OK;
}

static enum status end_segment(struct journal *journal, struct fault *fault)
{
    const struct segment *segment = &journal->segments[journal->current];
    size_t size = journal->offset + SEGMENT_SPARE;
    if (ftruncate(segment->file, (off_t)size) != 0)
        return FAIL(fault, STATUS_IO, "cannot write %s: %m", segment->path.text);
    return put(segment, journal_label(journal, size), fault);
}

static enum status write_excerpt(struct excerpt *excerpt, struct journal *live, uint64_t after,
                                 uint64_t cut, struct fault *fault)
{
    struct journal *journal = &excerpt->journal;
    TRY(begin_segment(&journal->segments[0], fault));
    TRY(begin_segment(&journal->segments[1], fault));
    TRY(journal_read_live(live, after, cut, &excerpt->reader, fault));
    TRY(end_segment(journal, fault));
    journal_rotate(journal);
    return end_segment(journal, fault);
}

static enum status stage_journal(const struct store *store, unsigned shard, uint64_t after,
                                 uint64_t cut, struct fault *fault)
{
    const struct charter *charter = &store->identity.charter;
    struct marker marker;
    TRY(archive_read_marker(store->db, shard, &marker, fault));
    if (marker.progress.sequence > cut) // a recovery heeds no pin
        return FAIL(fault, STATUS_TRYAGAIN, "shard %u was interrupted; try again", shard);
    struct journal live;
    struct excerpt excerpt = {.reader = {copy_batch}};
    journal_start(&live, path_of("%s/" STORE_JOURNAL, store->folder).text, charter, shard);
    journal_start(&excerpt.journal, staged(store, STORE_JOURNAL).text, charter, shard);
    enum status status = write_excerpt(&excerpt, &live, after, cut, fault);
    journal_close(&excerpt.journal);
    journal_close(&live);
    return status;
}

enum status stage_fill(const struct store *store, const uint64_t *cuts, struct fault *fault)
{
    unsigned shard_count = store->identity.charter.shard_count;
    TRY(file_make_folder(staged(store, "").text, fault));
    TRY(file_make_folder(staged(store, STORE_JOURNAL).text, fault));
    // A spill that is under way may yet get into the checkpoint. Replay passes over its batches.
    uint64_t spilled[LIMIT_CORES];
    for (unsigned shard = 0; shard < shard_count; shard++) {
        struct marker marker;
        TRY(archive_read_marker(store->db, shard, &marker, fault));
        spilled[shard] = marker.progress.sequence;
    }
    TRY(db_checkpoint(store->db, staged(store, STORE_ROCKSDB).text, fault));
    for (unsigned shard = 0; shard < shard_count; shard++)
        TRY(stage_journal(store, shard, spilled[shard], cuts[shard], fault));
    return STATUS_OK;
}

struct shipment {
    const struct store *store;
    struct shelf *shelf;
    const char *part; // the folder in the store that is being visited
};

static enum status stage_document(void *context, const char *name, struct fault *fault)
{
    const struct store *store = ((struct shipment *)context)->store;
    if (!listing_ends_with(name, ".json") || access(staged(store, name).text, F_OK) == 0)
        return STATUS_OK;
    return content_copy(path_of("%s/%s", store->folder, name).text, staged(store, name).text, NULL,
                        NULL, fault);
}

// Piece by piece, or the check would send it all to the disk at once, ahead of the live journals.
static enum status settle_segment(void *context, const char *name, struct fault *fault)
{
    const struct shipment *shipment = context;
    int file = open(path_of("%s/%s", staged(shipment->store, STORE_JOURNAL).text, name).text,
                    O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return STATUS_OK; // the check will say why
    enum status status = STATUS_OK;
    for (off_t at = 0, size = lseek(file, 0, SEEK_END); at < size && status == STATUS_OK;
         at += (off_t)JOURNAL_BATCH_MOST) {
        (void)sync_file_range(file, at, JOURNAL_BATCH_MOST,
                              SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER);
        status = throttle_rest(shipment->shelf->throttle, fault);
    }
    close(file);
    return status;
}

static enum status ship_file(void *context, const char *name, struct fault *fault)
{
    const struct shipment *shipment = context;
    if (shipment->part[0] == '\0' && !listing_ends_with(name, ".json"))
        return STATUS_OK;
    return shelf_add(shipment->shelf, staged(shipment->store, ".").text,
                     path_of("%s%s", shipment->part, name).text, fault);
}

enum status stage_ship(const struct store *store, struct shelf *shelf, struct fault *fault)
{
    struct shipment shipment = {store, shelf, ""};
    // Twice, since one that was made during the first listing may be needed by one that was in it.
    TRY(listing_visit(store->folder, stage_document, &shipment, fault));
    TRY(listing_visit(store->folder, stage_document, &shipment, fault));
    TRY(listing_visit(staged(store, STORE_JOURNAL).text, settle_segment, &shipment, fault));
    struct check check;
    TRY(check_folder(staged(store, ".").text, &check, shelf->throttle, fault));
    shelf->manifest.names = check.tally.names;

    static const char *const parts[] = {"", STORE_JOURNAL "/", STORE_ROCKSDB "/"};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        shipment.part = parts[i];
        TRY(listing_visit(staged(store, parts[i]).text, ship_file, &shipment, fault));
    }
    return shelf_commit(shelf, fault);
}
