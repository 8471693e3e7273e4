#include "storage/identity.h"

#include "core/hash.h"
#include "storage/document.h"

#include <sys/random.h>

#define STORE_KIND "dibs"

enum status identity_invent(struct identity *identity, uint64_t now_ms, struct fault *fault)
{
    struct charter *charter = &identity->charter;
    if (getentropy(&charter->store_id, sizeof charter->store_id) != 0 ||
        getentropy(&charter->seed, sizeof charter->seed) != 0)
        return FAIL(fault, STATUS_IO, "cannot get random bytes: %m");
    fold_unicode_version(identity->unicode);
    TRY(fold_open(&charter->folder, identity->unicode, fault));
    identity->folding = fold_digest(&charter->folder);
    identity->created_ms = now_ms;
    return STATUS_OK;
}

enum status identity_write(const char *path, const struct identity *identity, struct fault *fault)
{
    const struct charter *charter = &identity->charter;
    const struct id_layout *ids = &charter->ids;
    // clang-format off
    json_t *document = json_pack(
        "{s:s, s:i, s:o, s:I, s:s, s:o, s:s, s:o, s:I, s:[iii], s:[II], s:i, s:i}",
        "store", STORE_KIND, "format", STORE_FORMAT,
        "id", document_word(charter->store_id), "created_ms", (json_int_t)identity->created_ms,
        "hash", HASH_ALGORITHM, "seed", document_word(charter->seed),
        "unicode", identity->unicode, "folding", document_word(identity->folding),
        "id_epoch_ms", (json_int_t)ids->epoch_ms,
        "id_bits", ids->time_bits, ids->worker_bits, ids->sequence_bits,
        "id_workers", (json_int_t)charter->first_worker, (json_int_t)charter->last_worker,
        "shards", charter->shard_count, "laid_out", identity->laid_out);
    // clang-format on
    if (charter->id_floor_ms != 0)
        json_object_set_new(document, "id_floor_ms",
                            json_integer((json_int_t)charter->id_floor_ms));
    return document_write(path, document, fault);
}

static bool unpack(json_t *document, struct identity *identity)
{
    struct charter *charter = &identity->charter;
    struct id_layout *ids = &charter->ids;
    const char *id, *hash, *seed, *unicode, *folding;
    json_int_t created_ms, epoch_ms, first_worker, last_worker;
    // clang-format off
    if (json_unpack(document, "{s:s, s:I, s:s, s:s, s:s, s:s, s:I, s:[iii], s:[II], s:i, s:i}",
                    "id", &id, "created_ms", &created_ms, "hash", &hash, "seed", &seed,
                    "unicode", &unicode, "folding", &folding, "id_epoch_ms", &epoch_ms,
                    "id_bits", &ids->time_bits, &ids->worker_bits, &ids->sequence_bits,
                    "id_workers", &first_worker, &last_worker,
                    "shards", &charter->shard_count, "laid_out", &identity->laid_out) != 0)
        return false;
    // clang-format on
    identity->created_ms = (uint64_t)created_ms;
    ids->epoch_ms = (uint64_t)epoch_ms;
    charter->first_worker = (uint64_t)first_worker;
    charter->last_worker = (uint64_t)last_worker;
    charter->id_floor_ms = (uint64_t)json_integer_value(json_object_get(document, "id_floor_ms"));
    return strcmp(hash, HASH_ALGORITHM) == 0 && document_read_word(id, &charter->store_id) &&
           document_read_word(seed, &charter->seed) &&
           document_read_word(folding, &identity->folding) &&
           memccpy(identity->unicode, unicode, '\0', sizeof identity->unicode) != NULL &&
           charter->shard_count <= LIMIT_CORES && identity->laid_out <= charter->shard_count;
}

static enum status examine(const char *path, json_t *document, struct identity *identity,
                           struct fault *fault)
{
    const char *kind;
    json_int_t format;
    if (json_unpack(document, "{s:s, s:I}", "store", &kind, "format", &format) != 0 ||
        strcmp(kind, STORE_KIND) != 0)
        return FAIL(fault, STATUS_DAMAGED,
                    "%s is damaged or is not a dibs store's; check --data, or restore the store "
                    "from a copy",
                    path);
    if (format > STORE_FORMAT)
        return FAIL(fault, STATUS_ERR,
                    "%s has format %lld, which is newer than this dibsd's %d; upgrade dibs", path,
                    format, STORE_FORMAT);
    if (!document_verify(document) || !unpack(document, identity))
        return FAIL(fault, STATUS_DAMAGED, "%s is damaged or was edited; restore it from a copy",
                    path);
    return STATUS_OK;
}

enum status identity_read(const char *path, struct identity *identity, struct fault *fault)
{
    *identity = (struct identity){0};
    json_error_t error;
    json_t *document = json_load_file(path, JSON_REJECT_DUPLICATES, &error);
    if (document == NULL && json_error_code(&error) == json_error_cannot_open_file)
        return FAIL(fault, STATUS_IO, "%s; run dibsd as the store's user", error.text);
    enum status status = examine(path, document, identity, fault);
    json_decref(document);
    TRY(status);

    TRY(fold_open(&identity->charter.folder, identity->unicode, fault));
    if (fold_digest(&identity->charter.folder) != identity->folding)
        return FAIL(fault, STATUS_ERR,
                    "this ICU folds names otherwise than the one that made %s, which could give a "
                    "name two holders; use an ICU with Unicode %s",
                    path, identity->unicode);
    return STATUS_OK;
}
