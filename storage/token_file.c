#include "storage/token_file.h"

#include "storage/document.h"
#include "storage/file.h"

#include <errno.h>
#include <sys/stat.h>

#define TOKENS_PATH(folder) path_of("%s/tokens.json", folder)

// NULL if the file is not sound.
static json_t *load(const char *path, const struct charter *charter)
{
    json_t *document = json_load_file(path, JSON_REJECT_DUPLICATES, NULL);
    json_t *id = document_word(charter->store_id);
    json_t *list = NULL;
    if (json_is_object(document) && document_verify(document) &&
        json_equal(json_object_get(document, "id"), id))
        list = json_incref(json_object_get(document, "tokens"));
    json_decref(id);
    json_decref(document);
    return list;
}

enum status token_file_read(const char *folder, const struct charter *charter,
                            struct tokens **tokens, struct fault *fault)
{
    struct path path = TOKENS_PATH(folder);
    const struct tokens *current = charter->tokens;
    bool absent = lstat(path.text, &(struct stat){0}) != 0 && errno == ENOENT;
    *tokens = tokens_from_json(absent ? json_array() : load(path.text, charter),
                               current == NULL ? 1 : current->generation + 1);
    if (*tokens == NULL)
        return FAIL(fault, STATUS_DAMAGED,
                    "%s is damaged, unreadable or another store's; restore it from a copy, or "
                    "delete it and make new tokens",
                    path.text);
    return STATUS_OK;
}

enum status token_file_write(const char *folder, const struct charter *charter,
                             const struct tokens *tokens, struct fault *fault)
{
    struct path path = TOKENS_PATH(folder);
    json_t *document =
        json_pack("{s:o, s:O}", "id", document_word(charter->store_id), "tokens", tokens->stored);
    return document_write(path.text, document, fault);
}
