#include "storage/backup/shelf.h"

#include "storage/backup/listing.h"
#include "storage/document.h"

#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define LABEL "backups.json"
#define FILES "files"
#define INCOMING "incoming"

static bool is_manifest(const char *name, uint64_t *id)
{
    return listing_number(name, "backup-", ".json", id);
}

static struct path manifest_path(const char *folder, uint64_t id)
{
    return path_of("%s/backup-%06" PRIu64 ".json", folder, id);
}

struct path shelf_content_path(const char *folder, const struct content *content)
{
    return path_of("%s/" FILES "/%s", folder, content->digest);
}

static enum status refuse_entry(const struct shelf *shelf, const char *name, struct fault *fault)
{
    char excerpt[TEXT_EXCERPT_SIZE];
    return FAIL(fault, STATUS_ERR,
                "%s holds '%s', which is no part of a backup; choose an empty folder or a new one",
                shelf->folder.text, text_excerpt(text_of(name), excerpt));
}

// A crash leaves drafts.
static enum status admit_to_new(void *shelf, const char *name, struct fault *fault)
{
    return strcmp(name, LABEL ".new") == 0 ? STATUS_OK : refuse_entry(shelf, name, fault);
}

static enum status admit_content(void *shelf, const char *name, struct fault *fault)
{
    bool is_own = content_is_digest(name) || strcmp(name, INCOMING) == 0;
    return is_own ? STATUS_OK : refuse_entry(shelf, name, fault);
}

static enum status admit(void *context, const char *name, struct fault *fault)
{
    struct shelf *shelf = context;
    uint64_t id;
    if (strcmp(name, FILES) == 0)
        return listing_visit(path_of("%s/" FILES, shelf->folder.text).text, admit_content, shelf,
                             fault);
    if (is_manifest(name, &id))
        shelf->report.id = max_u64(shelf->report.id, id + 1);
    else if (strcmp(name, LABEL) != 0 && !listing_number(name, "backup-", ".json.new", &id))
        return refuse_entry(shelf, name, fault);
    return STATUS_OK;
}

static enum status claim(struct shelf *shelf, uint64_t store_id, struct fault *fault)
{
    const char *folder = shelf->folder.text;
    struct path label = path_of("%s/" LABEL, folder);
    if (access(label.text, F_OK) != 0) {
        TRY(listing_visit(folder, admit_to_new, shelf, fault));
        return document_write(label.text, json_pack("{s:o}", "store", document_word(store_id)),
                              fault);
    }
    json_t *document;
    TRY(document_read(label.text, &document, fault));
    json_t *own = document_word(store_id);
    bool is_own = json_equal(own, json_object_get(document, "store"));
    json_decref(own);
    json_decref(document);
    if (!is_own)
        return FAIL(fault, STATUS_ERR, "%s holds another store's backups; choose another folder",
                    folder);
    return listing_visit(folder, admit, shelf, fault);
}

enum status shelf_open(struct shelf *shelf, const char *folder, uint64_t store_id,
                       struct throttle *throttle, struct fault *fault)
{
    *shelf = (struct shelf){
        .folder = path_of("%s", folder), .lock = -1, .throttle = throttle, .report.id = 1};
    TRY(file_make_folder(folder, fault));
    shelf->lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (shelf->lock < 0)
        return FAIL(fault, STATUS_IO, "cannot open %s: %m", folder);
    if (!file_lock(shelf->lock))
        return FAIL(fault, STATUS_ERR, "another dibsd is writing a backup in %s", folder);
    TRY(claim(shelf, store_id, fault));
    return file_make_folder(path_of("%s/" FILES, folder).text, fault);
}

void shelf_close(struct shelf *shelf)
{
    manifest_close(&shelf->manifest);
    if (shelf->lock >= 0)
        close(shelf->lock);
    shelf->lock = -1;
}

static enum status take_in(struct shelf *shelf, const char *source, const struct content *content,
                           struct fault *fault)
{
    struct path draft = path_of("%s/" FILES "/" INCOMING, shelf->folder.text);
    unlink(draft.text);
    TRY(content_copy(source, draft.text, content, shelf->throttle, fault));
    TRY(content_verify(draft.text, content, shelf->throttle, fault));
    if (rename(draft.text, shelf_content_path(shelf->folder.text, content).text) != 0)
        return FAIL(fault, STATUS_IO, "cannot rename %s: %m", draft.text);
    shelf->report.copied_bytes += content->size;
    return STATUS_OK;
}

enum status shelf_add(struct shelf *shelf, const char *store, const char *path, struct fault *fault)
{
    struct path source = path_of("%s/%s", store, path);
    struct content content;
    TRY(content_measure(source.text, &content, shelf->throttle, fault));
    if (!manifest_add(&shelf->manifest, path, &content))
        return FAIL(fault, STATUS_ERR, "%s does not belong in a store; remove it", source.text);
    shelf->report.files++;
    shelf->report.bytes += content.size;
    // A damaged one is replaced, which mends the earlier backups too.
    if (content_verify(shelf_content_path(shelf->folder.text, &content).text, &content,
                       shelf->throttle, fault) != STATUS_OK)
        return take_in(shelf, source.text, &content, fault);
    return STATUS_OK;
}

// The contents that a folder's manifests have, as the keys of an object.
struct inventory {
    const char *folder;
    json_t *digests;
    void (*tell)(const struct backup *backup);
};

static enum status note_contents(void *context, const char *name, struct fault *fault)
{
    struct inventory *inventory = context;
    uint64_t id;
    if (!is_manifest(name, &id))
        return STATUS_OK;
    struct manifest manifest;
    enum status status =
        manifest_read(path_of("%s/%s", inventory->folder, name).text, &manifest, fault);
    for (size_t i = 0; i < manifest.file_count; i++)
        json_object_set_new(inventory->digests, manifest.files[i].content.digest, json_null());
    manifest_close(&manifest);
    return status;
}

static enum status delete_if_unused(void *context, const char *name, struct fault *fault)
{
    (void)fault;
    const struct inventory *inventory = context;
    if (content_is_digest(name) && json_object_get(inventory->digests, name) == NULL)
        unlink(path_of("%s/" FILES "/%s", inventory->folder, name).text);
    return STATUS_OK;
}

enum status shelf_commit(struct shelf *shelf, struct fault *fault)
{
    const char *folder = shelf->folder.text;
    TRY(file_sync_parent(path_of("%s/" FILES "/" INCOMING, folder).text, fault));
    TRY(manifest_write(manifest_path(folder, shelf->report.id).text, &shelf->manifest, fault));
    // Nothing is deleted while any manifest cannot be read, and the backup stands all the same.
    struct inventory inventory = {.folder = folder, .digests = json_object()};
    enum status status = listing_visit(folder, note_contents, &inventory, fault);
    if (status == STATUS_OK)
        status =
            listing_visit(path_of("%s/" FILES, folder).text, delete_if_unused, &inventory, fault);
    json_decref(inventory.digests);
    if (status != STATUS_OK)
        warnx("no room was freed in %s: %s", folder, fault->text);
    return STATUS_OK;
}

static enum status note_newest(void *context, const char *name, struct fault *fault)
{
    (void)fault;
    uint64_t *newest = context;
    uint64_t id;
    if (is_manifest(name, &id))
        *newest = max_u64(*newest, id);
    return STATUS_OK;
}

static bool is_folder(const char *path)
{
    struct stat about;
    return stat(path, &about) == 0 && S_ISDIR(about.st_mode);
}

enum status shelf_find(const char *source, struct backup *backup, struct fault *fault)
{
    *backup = (struct backup){0};
    if (source[0] == '\0' || strlen(source) > PATH_FOLDER_MOST)
        return FAIL(fault, STATUS_ERR, "a backup needs a path of 1 to %d bytes", PATH_FOLDER_MOST);
    backup->folder = backup->path = path_of("%s", source);
    if (is_folder(source)) {
        uint64_t newest = 0;
        TRY(listing_visit(source, note_newest, &newest, fault));
        if (newest == 0)
            return FAIL(fault, STATUS_ERR, "there is no finished backup in %s", source);
        backup->path = manifest_path(source, newest);
    } else {
        backup->folder = path_of("%s", dirname(backup->folder.text));
    }
    return manifest_read(backup->path.text, &backup->manifest, fault);
}

static enum status verify_contents(struct inventory *inventory, const struct backup *backup,
                                   struct fault *fault)
{
    for (size_t i = 0; i < backup->manifest.file_count; i++) {
        const struct manifest_file *file = &backup->manifest.files[i];
        struct fault cause;
        if (json_object_get(inventory->digests, file->content.digest) != NULL)
            continue;
        enum status status =
            content_verify(shelf_content_path(backup->folder.text, &file->content).text,
                           &file->content, NULL, &cause);
        if (status != STATUS_OK)
            return FAIL(fault, status, "%s; it is %s in %s", cause.text, file->path,
                        backup->path.text);
        json_object_set_new(inventory->digests, file->content.digest, json_null());
    }
    inventory->tell(backup);
    return STATUS_OK;
}

static enum status verify_backup(struct inventory *inventory, const char *source,
                                 struct fault *fault)
{
    struct backup backup;
    enum status status = shelf_find(source, &backup, fault);
    if (status == STATUS_OK)
        status = verify_contents(inventory, &backup, fault);
    manifest_close(&backup.manifest);
    return status;
}

static enum status verify_entry(void *context, const char *name, struct fault *fault)
{
    struct inventory *inventory = context;
    struct path path = path_of("%s/%s", inventory->folder, name);
    uint64_t id;
    if (is_manifest(name, &id))
        return verify_backup(inventory, path.text, fault);
    return strcmp(name, LABEL) == 0 ? document_check(path.text, fault) : STATUS_OK;
}

enum status shelf_verify(const char *source, void (*tell)(const struct backup *backup),
                         struct fault *fault)
{
    struct inventory inventory = {source, json_object(), tell};
    enum status status = STATUS_OK;
    if (is_folder(source) && strlen(source) <= PATH_FOLDER_MOST)
        status = listing_visit(source, verify_entry, &inventory, fault);
    // Of a folder with no backup, this says so.
    if (status == STATUS_OK && json_object_size(inventory.digests) == 0)
        status = verify_backup(&inventory, source, fault);
    json_decref(inventory.digests);
    return status;
}
