#include "storage/backup/restore.h"

#include "storage/backup/check.h"
#include "storage/backup/listing.h"
#include "storage/map_file.h"

#include <err.h>
#include <stdio.h>

#define DRAFT "restore.tmp"

static enum status copy_files(const struct backup *backup, const char *draft, struct fault *fault)
{
    TRY(file_make_folder(draft, fault));
    TRY(file_make_folder(path_of("%s/" STORE_JOURNAL, draft).text, fault));
    TRY(file_make_folder(path_of("%s/" STORE_ROCKSDB, draft).text, fault));
    for (size_t i = 0; i < backup->manifest.file_count; i++) {
        const struct manifest_file *file = &backup->manifest.files[i];
        struct path to = path_of("%s/%s", draft, file->path);
        TRY(content_copy(shelf_content_path(backup->folder.text, &file->content).text, to.text,
                         &file->content, NULL, fault));
        TRY(file_sync_parent(to.text, fault));
    }
    return STATUS_OK;
}

// The lost store may have served until now, and AFTER and borrowing may have led its IDs ahead.
static enum status amend(struct store *store, uint64_t now_ms, struct fault *fault)
{
    struct check check;
    TRY(check_store(store, &check, NULL, fault));
    struct charter *charter = &store->identity.charter;
    if (charter->map == NULL)
        return FAIL(fault, STATUS_DAMAGED, "the backup has no shards");
    uint64_t ceiling_ms = charter->ids.epoch_ms + (check.id_ceiling >> charter->ids.sequence_bits);
    uint64_t lead_ms = max_u64(now_ms, check.clock_ms) + ID_AFTER_LEAD_MS + ID_BORROW_CLAIM_MS;
    charter->id_floor_ms = max_u64(charter->id_floor_ms, max_u64(ceiling_ms, lead_ms));
    charter->map->closed = (struct closure){.everywhere = true};
    TRY(map_file_write(store->folder, charter, charter->map, fault));
    return identity_write(path_of("%s/" STORE_IDENTITY, store->folder).text, &store->identity,
                          fault);
}

static enum status make_draft(const struct backup *backup, const char *draft, uint64_t now_ms,
                              struct fault *fault)
{
    TRY(copy_files(backup, draft, fault));
    struct store store;
    enum status status = store_open(&store, draft, 0, fault);
    if (status == STATUS_OK)
        status = amend(&store, now_ms, fault);
    store_close(&store);
    return status;
}

static enum status move_up(const char *folder, const char *name, struct fault *fault)
{
    struct path to = path_of("%s/%s", folder, name);
    if (rename(path_of("%s/" DRAFT "/%s", folder, name).text, to.text) != 0)
        return FAIL(fault, STATUS_IO, "cannot make %s: %m", to.text);
    return file_sync_parent(to.text, fault);
}

static enum status move_up_data(void *store, const char *name, struct fault *fault)
{
    if (strcmp(name, STORE_IDENTITY) == 0 || strcmp(name, STORE_LOCK) == 0)
        return STATUS_OK;
    return move_up(((struct store *)store)->folder, name, fault);
}

// The identity comes last: without it, the folder is no store.
static enum status fill(struct store *store, const struct backup *backup, uint64_t now_ms,
                        struct fault *fault)
{
    struct path draft = path_of("%s/" DRAFT, store->folder);
    enum status status = make_draft(backup, draft.text, now_ms, fault);
    if (status == STATUS_OK)
        status = listing_visit(draft.text, move_up_data, store, fault);
    if (status == STATUS_OK)
        status = move_up(store->folder, STORE_IDENTITY, fault);
    struct fault leftover;
    if (listing_remove(draft.text, &leftover) != STATUS_OK)
        warnx("%s", leftover.text);
    return status;
}

enum status restore_backup(const char *folder, const struct backup *backup, uint64_t now_ms,
                           struct fault *fault)
{
    struct store store;
    enum status status = store_take_empty(&store, folder, fault);
    if (status == STATUS_OK)
        status = fill(&store, backup, now_ms, fault);
    store_close(&store);
    return status;
}
