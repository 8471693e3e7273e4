// Two documents, each with the store's `format` and `id`:
//
//   namespaces.json   `namespaces`: their policies, in the order of their numbers
//                     `skeletons`: a digest of the table, or null if none has the guard
//                     `domains`: a digest of the UTS 46 mapping, or null if none folds domains
//   skeletons.json    `parts`: the table, as core/names/skeleton.h describes it
//
// The table is written first and never changes, so a crash between the two leaves a file that
// nothing refers to.
#include "storage/catalog_file.h"

#include "core/hash.h"
#include "core/names/domain.h"
#include "storage/document.h"
#include "storage/file.h"
#include "storage/identity.h"

#define NAMESPACES_PATH(folder) path_of("%s/namespaces.json", folder)
#define SKELETONS_PATH(folder) path_of("%s/skeletons.json", folder)

static enum status damaged(const char *path, struct fault *fault)
{
    return FAIL(fault, STATUS_DAMAGED, "%s is damaged or was edited; restore it from a copy", path);
}

static bool is_word(json_t *json, uint64_t expected)
{
    uint64_t word;
    return json_is_string(json) && document_read_word(json_string_value(json), &word) &&
           word == expected;
}

// Takes the contents over.
static enum status save(const char *path, const struct charter *charter, json_t *contents,
                        struct fault *fault)
{
    json_t *document =
        json_pack("{s:i, s:o}", "format", STORE_FORMAT, "id", document_word(charter->store_id));
    json_object_update_new(document, contents);
    return document_write(path, document, fault);
}

// The caller frees the document, also on failure.
static enum status load(const char *path, const struct charter *charter, json_t **document,
                        struct fault *fault)
{
    json_error_t error;
    *document = json_load_file(path, JSON_REJECT_DUPLICATES, &error);
    if (!*document && json_error_code(&error) == json_error_cannot_open_file)
        return FAIL(fault, STATUS_DAMAGED,
                    "%s is missing or cannot be read; restore it from a copy, or run dibsd as the "
                    "store's user",
                    path);
    if (!json_is_object(*document) || !document_verify(*document))
        return damaged(path, fault);
    json_int_t format = json_integer_value(json_object_get(*document, "format"));
    if (format > STORE_FORMAT)
        return FAIL(fault, STATUS_ERR, "%s was written by a newer dibsd; upgrade dibs", path);
    if (!is_word(json_object_get(*document, "id"), charter->store_id))
        return FAIL(fault, STATUS_DAMAGED,
                    "%s is another store's; restore this store's own from a copy", path);
    return STATUS_OK;
}

static uint64_t digest_of(const struct skeletons *skeletons)
{
    uint64_t digest = 0;
    for (enum skeleton_part part = 0; part < SKELETON_PARTS; part++) {
        struct text lines = skeleton_part(skeletons, part);
        digest = hash_bytes(lines.bytes, lines.length, digest);
    }
    return digest;
}

static enum status write_skeletons(const char *folder, const struct charter *charter,
                                   const struct skeletons *skeletons, struct fault *fault)
{
    json_t *parts = json_array();
    for (enum skeleton_part part = 0; part < SKELETON_PARTS; part++) {
        struct text lines = skeleton_part(skeletons, part);
        json_array_append_new(parts, json_stringn(lines.bytes, lines.length));
    }
    struct path path = SKELETONS_PATH(folder);
    return save(path.text, charter, json_pack("{s:o}", "parts", parts), fault);
}

static struct skeletons *skeletons_in(json_t *document)
{
    struct text parts[SKELETON_PARTS];
    for (size_t i = 0; i < SKELETON_PARTS; i++) {
        json_t *lines = json_array_get(json_object_get(document, "parts"), i);
        if (!json_is_string(lines))
            return NULL;
        parts[i] = (struct text){json_string_value(lines), json_string_length(lines)};
    }
    return skeleton_open(parts);
}

// The caller releases the skeletons, also on failure.
static enum status read_skeletons(const char *folder, const struct charter *charter, json_t *digest,
                                  struct skeletons **skeletons, struct fault *fault)
{
    struct path path = SKELETONS_PATH(folder);
    json_t *document;
    enum status status = load(path.text, charter, &document, fault);
    if (status == STATUS_OK)
        *skeletons = skeletons_in(document);
    json_decref(document);
    TRY(status);
    return *skeletons && is_word(digest, digest_of(*skeletons)) ? STATUS_OK
                                                                : damaged(path.text, fault);
}

static bool folds_domains(const struct catalog *catalog)
{
    for (uint16_t number = 0; catalog_at(catalog, number); number++)
        if (fold_has_domain(catalog_at(catalog, number)->policy.fold))
            return true;
    return false;
}

enum status catalog_file_write(const char *folder, const struct charter *charter,
                               const struct catalog *catalog, struct fault *fault)
{
    const struct skeletons *skeletons = catalog_skeletons(catalog);
    if (skeletons)
        TRY(write_skeletons(folder, charter, skeletons, fault));
    json_t *contents = json_pack(
        "{s:o, s:o, s:o}", "skeletons",
        skeletons ? document_word(digest_of(skeletons)) : json_null(), "domains",
        folds_domains(catalog) ? document_word(domain_digest(&charter->folder)) : json_null(),
        "namespaces", catalog_to_json(catalog));
    struct path path = NAMESPACES_PATH(folder);
    return save(path.text, charter, contents, fault);
}

static enum status check_domains(const char *path, const struct charter *charter, json_t *digest,
                                 struct fault *fault)
{
    if (json_is_null(digest) || is_word(digest, domain_digest(&charter->folder)))
        return STATUS_OK;
    return FAIL(fault, STATUS_ERR,
                "this ICU maps domains otherwise than the one that wrote %s, which could give a "
                "name two holders; use the ICU that the store was made with",
                path);
}

enum status catalog_file_read(const char *folder, const struct charter *charter,
                              struct catalog **catalog, struct fault *fault)
{
    struct path path = NAMESPACES_PATH(folder);
    struct skeletons *skeletons = NULL;
    json_t *document;
    enum status status = load(path.text, charter, &document, fault);
    if (status == STATUS_OK)
        status = check_domains(path.text, charter, json_object_get(document, "domains"), fault);
    json_t *digest = json_object_get(document, "skeletons");
    if (status == STATUS_OK && !json_is_null(digest))
        status = read_skeletons(folder, charter, digest, &skeletons, fault);
    if (status == STATUS_OK) {
        *catalog = catalog_from_json(json_object_get(document, "namespaces"), skeletons);
        status = *catalog ? STATUS_OK : damaged(path.text, fault);
    }
    skeleton_release(skeletons);
    json_decref(document);
    return status;
}
