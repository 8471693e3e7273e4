#include "storage/document.h"

#include "core/hash.h"
#include "storage/file.h"

#include <inttypes.h>
#include <stdlib.h>

json_t *document_word(uint64_t word)
{
    return json_sprintf("%016" PRIx64, word);
}

bool document_read_word(const char *digits, uint64_t *word)
{
    char *end;
    *word = strtoull(digits, &end, 16);
    return end - digits == 16 && *end == '\0';
}

static json_t *checksum_of(const json_t *document)
{
    char *text = json_dumps(document, JSON_COMPACT | JSON_SORT_KEYS);
    json_t *checksum = document_word(hash_bytes(text, strlen(text), 0));
    free(text);
    return checksum;
}

enum status document_write(const char *path, json_t *document, struct fault *fault)
{
    json_object_set_new(document, "checksum", checksum_of(document));
    char *text = json_dumps(document, JSON_INDENT(2));
    json_decref(document);
    size_t length = strlen(text);
    text[length++] = '\n';
    enum status status = file_replace(path, (struct text){text, length}, length, fault);
    free(text);
    return status;
}

bool document_verify(json_t *document)
{
    json_t *stored = json_incref(json_object_get(document, "checksum"));
    json_object_del(document, "checksum");
    json_t *computed = checksum_of(document);
    bool right = json_equal(stored, computed);
    json_decref(computed);
    json_decref(stored);
    return right;
}

enum status document_read(const char *path, json_t **document, struct fault *fault)
{
    json_error_t error;
    *document = json_load_file(path, JSON_REJECT_DUPLICATES, &error);
    if (*document == NULL && json_error_code(&error) == json_error_cannot_open_file)
        return FAIL(fault, STATUS_IO, "cannot read %s: %m", path);
    if (json_is_object(*document) && document_verify(*document))
        return STATUS_OK;
    json_decref(*document);
    return FAIL(fault, STATUS_DAMAGED, "%s is damaged or was edited", path);
}

enum status document_check(const char *path, struct fault *fault)
{
    json_t *document;
    TRY(document_read(path, &document, fault));
    json_decref(document);
    return STATUS_OK;
}
