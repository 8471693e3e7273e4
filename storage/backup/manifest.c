#include "storage/backup/manifest.h"

#include "core/memory.h"
#include "storage/document.h"
#include "storage/identity.h"

#include <stdlib.h>

bool manifest_add(struct manifest *manifest, const char *path, const struct content *content)
{
    if (strlen(path) >= MANIFEST_PATH_SIZE || strstr(path, "..") != NULL)
        return false;
    manifest->files =
        reallocate(manifest->files, (manifest->file_count + 1) * sizeof *manifest->files);
    struct manifest_file *file = &manifest->files[manifest->file_count++];
    memcpy(file->path, path, strlen(path) + 1);
    file->content = *content;
    return true;
}

void manifest_close(struct manifest *manifest)
{
    free(manifest->files);
    *manifest = (struct manifest){0};
}

enum status manifest_write(const char *path, const struct manifest *manifest, struct fault *fault)
{
    json_t *files = json_array();
    for (size_t i = 0; i < manifest->file_count; i++) {
        const struct manifest_file *file = &manifest->files[i];
        json_array_append_new(files, json_pack("{s:s, s:I, s:s}", "path", file->path, "bytes",
                                               (json_int_t)file->content.size, "content",
                                               file->content.digest));
    }
    return document_write(path,
                          json_pack("{s:i, s:I, s:I, s:o}", "format", STORE_FORMAT, "created_ms",
                                    (json_int_t)manifest->created_ms, "names",
                                    (json_int_t)manifest->names, "files", files),
                          fault);
}

static bool file_from_json(json_t *json, struct manifest *manifest)
{
    const char *path, *digest;
    json_int_t size;
    if (json_unpack(json, "{s:s, s:I, s:s}", "path", &path, "bytes", &size, "content", &digest) !=
            0 ||
        !content_is_digest(digest))
        return false;
    struct content content = {.size = (uint64_t)size};
    memcpy(content.digest, digest, sizeof content.digest);
    return manifest_add(manifest, path, &content);
}

static bool manifest_from_json(json_t *document, struct manifest *manifest)
{
    json_int_t created_ms, names;
    json_t *files;
    if (json_unpack(document, "{s:I, s:I, s:o}", "created_ms", &created_ms, "names", &names,
                    "files", &files) != 0)
        return false;
    manifest->created_ms = (uint64_t)created_ms;
    manifest->names = (uint64_t)names;
    bool sound = true;
    for (size_t i = 0; sound && i < json_array_size(files); i++)
        sound = file_from_json(json_array_get(files, i), manifest);
    return sound;
}

enum status manifest_read(const char *path, struct manifest *manifest, struct fault *fault)
{
    *manifest = (struct manifest){0};
    json_t *document;
    TRY(document_read(path, &document, fault));
    bool is_newer = json_integer_value(json_object_get(document, "format")) > STORE_FORMAT;
    bool sound = manifest_from_json(document, manifest);
    json_decref(document);
    if (is_newer)
        return FAIL(fault, STATUS_ERR, "%s is from a newer dibsd; upgrade dibs", path);
    return sound ? STATUS_OK : FAIL(fault, STATUS_ERR, "%s is not a backup's manifest", path);
}
