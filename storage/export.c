#include "storage/export.h"

#include "core/claims/record.h"
#include "core/key.h"
#include "core/memory.h"

#include <inttypes.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    // A page ends between two hashes, so it needs room for all the look-alikes under its last.
    PAGE_FULL = 192 << 10,
    PAGE_TAIL = 64,
    PAGE_RECORDS = 32768, // that are looked at
    HEX_MOST = 2 * LIMIT_SPELLING,
};

static const char hex_digits[] = "0123456789abcdef";

static bool from_hex(struct text hex, char *bytes)
{
    if (hex.length % 2 != 0 || strspn(hex.bytes, "0123456789abcdefABCDEF") != hex.length)
        return false;
    for (size_t at = 0; at < hex.length; at += 2)
        *bytes++ = (char)strtoul((char[]){hex.bytes[at], hex.bytes[at + 1], '\0'}, NULL, 16);
    return true;
}

static enum status parse_cursor(struct export_query *query, struct text cursor, struct fault *fault)
{
    char words[2 * sizeof(uint64_t)];
    if (cursor.length != 2 * sizeof words || !from_hex(cursor, words))
        return FAIL(fault, STATUS_ERR, "that is no cursor; pass on the one from the page before");
    query->has_cursor = true;
    query->interval.start = load_be64(words);
    query->began_ms = load_be64(words + sizeof(uint64_t));
    return STATUS_OK;
}

static enum status parse_namespace(struct export_query *query, const struct catalog *catalog,
                                   struct text text, struct fault *fault)
{
    const char *slash = memchr(text.bytes, '/', text.length);
    struct text name = slash == NULL ? text : text_between(text.bytes, slash);
    char excerpt[TEXT_EXCERPT_SIZE];
    if ((query->space = catalog_find(catalog, name)) == NULL)
        return FAIL(fault, STATUS_NONAMESPACE, "there is no namespace '%s'",
                    text_excerpt(name, excerpt));
    if (slash == NULL)
        return STATUS_OK;
    query->tenant_length = text.length - name.length - 1;
    if (query->tenant_length - 1 >= LIMIT_TENANT)
        return FAIL(fault, STATUS_ERR, "a tenant is 1 to %d bytes", LIMIT_TENANT);
    memcpy(query->tenant, slash + 1, query->tenant_length);
    return STATUS_OK;
}

static enum status parse_owner(struct export_query *query, struct text text, bool is_hex,
                               struct fault *fault)
{
    query->owner_length = is_hex ? text.length / 2 : text.length;
    if (query->owner_length - 1 >= LIMIT_OWNER)
        return FAIL(fault, STATUS_ERR, "an owner is 1 to %d bytes", LIMIT_OWNER);
    if (!is_hex)
        text_copy(query->owner, text);
    else if (!from_hex(text, query->owner))
        return FAIL(fault, STATUS_ERR, "owner_hex needs two hex digits for each byte");
    return STATUS_OK;
}

static enum status parse_setting(struct export_query *query, const struct catalog *catalog,
                                 const char *key, const json_t *value, struct fault *fault)
{
    struct text text = {json_string_value(value), json_string_length(value)};
    bool is_hex = strcmp(key, "owner_hex") == 0;
    if (text.bytes != NULL && strcmp(key, "cursor") == 0)
        return parse_cursor(query, text, fault);
    if (text.bytes != NULL && strcmp(key, "namespace") == 0)
        return parse_namespace(query, catalog, text, fault);
    if (text.bytes != NULL && (is_hex || strcmp(key, "owner") == 0))
        return parse_owner(query, text, is_hex, fault);
    return FAIL(fault, STATUS_ERR,
                "EXPORT's settings are cursor, namespace, owner and owner_hex, each a string");
}

enum status export_parse(struct export_query *query, const struct catalog *catalog,
                         struct text settings, struct fault *fault)
{
    *query = (struct export_query){0};
    if (settings.length == 0)
        return STATUS_OK;
    json_t *object =
        json_loadb(settings.bytes, settings.length, JSON_REJECT_DUPLICATES | JSON_ALLOW_NUL, NULL);
    enum status status = STATUS_OK;
    if (!json_is_object(object))
        status = FAIL(fault, STATUS_ERR, "EXPORT's settings are a JSON object");
    for (void *at = json_object_iter(object); at != NULL && status == STATUS_OK;
         at = json_object_iter_next(object, at))
        status = parse_setting(query, catalog, json_object_iter_key(at), json_object_iter_value(at),
                               fault);
    json_decref(object);
    return status;
}

struct page {
    const struct export_query *query;
    const struct catalog *catalog;
    char *text;
    size_t length;
    size_t records_seen;
    uint64_t hash;
    bool cut_short;
    const char *trouble;
};

// Many readers of JSON refuse a NUL, so that goes as hex too.
static void set_text(json_t *object, const char *key, const char *hex_key, struct text text)
{
    json_t *string = json_stringn(text.bytes, text.length);
    if (string != NULL && memchr(text.bytes, '\0', text.length) == NULL) {
        json_object_set_new_nocheck(object, key, string);
        return;
    }
    json_decref(string);
    char hex[HEX_MOST];
    for (size_t i = 0; i < text.length; i++) {
        hex[2 * i] = hex_digits[(unsigned char)text.bytes[i] >> 4];
        hex[2 * i + 1] = hex_digits[text.bytes[i] & 0xf];
    }
    json_object_set_new_nocheck(object, hex_key, json_stringn(hex, 2 * text.length));
}

static struct text tenant_of(struct text key)
{
    return text_between(key.bytes + KEY_TENANT_AT, key_name(key).bytes);
}

static json_t *record_to_json(const struct space *space, struct text key,
                              const struct record *record)
{
    char namespace[LIMIT_NAMESPACE + 1 + UINT8_MAX];
    char *end = text_copy(namespace, space->name);
    if (tenant_of(key).length > 0)
        end = text_copy(text_copy(end, TEXT("/")), tenant_of(key));
    json_t *json = json_object();
    set_text(json, "namespace", "namespace_hex", text_between(namespace, end));
    set_text(json, "name", "name_hex",
             record->spelling.length > 0 ? record->spelling : key_name(key));
    set_text(json, "owner", "owner_hex", record->owner);
    json_object_set_new_nocheck(json, "id", json_sprintf("%" PRIu64, record->id));
    json_object_set_new_nocheck(json, "state", json_string(name_state_word(record->state)));
    if (record->state == NAME_RESERVED)
        json_object_set_new_nocheck(json, "expires_at",
                                    json_integer((json_int_t)record->deadline_ms));
    return json;
}

static bool is_wanted(const struct export_query *query, struct text key,
                      const struct record *record)
{
    return (record->state == NAME_CLAIMED ||
            (record->state == NAME_RESERVED && record->deadline_ms > query->began_ms)) &&
           (query->space == NULL || query->space->number == key_namespace(key)) &&
           (query->tenant_length == 0 ||
            text_equal(tenant_of(key), (struct text){query->tenant, query->tenant_length})) &&
           (query->owner_length == 0 ||
            text_equal(record->owner, (struct text){query->owner, query->owner_length}));
}

// Takes the JSON over.
static void append(struct page *page, json_t *json)
{
    if (page->text[page->length - 1] != '[')
        page->text[page->length++] = ',';
    size_t room = LIMIT_DOCUMENT - PAGE_TAIL - page->length;
    size_t length = json_dumpb(json, page->text + page->length, room, JSON_COMPACT);
    json_decref(json);
    if (length < room)
        page->length += length;
    else
        page->trouble = "more look-alikes share its hash than fit in a page";
}

static bool visit(void *context, struct text key, struct text value)
{
    struct page *page = context;
    if (key_hash(key) != page->hash) {
        page->hash = key_hash(key);
        page->cut_short = page->length >= PAGE_FULL || page->records_seen >= PAGE_RECORDS;
    }
    page->records_seen++;
    if (page->cut_short || key.bytes[KEY_FACET_AT] != FACET_HOLDER)
        return !page->cut_short;
    const struct space *space = catalog_at(page->catalog, key_namespace(key));
    struct record record;
    if (space == NULL || !record_decode(value, &record))
        page->trouble = "it is damaged; run `dibs audit`";
    else if (is_wanted(page->query, key, &record))
        append(page, record_to_json(space, key, &record));
    return page->trouble == NULL;
}

static void close_page(struct page *page)
{
    const struct export_query *query = page->query;
    char *end = page->text + page->length;
    if (!page->cut_short && query->interval.last == UINT64_MAX)
        (void)snprintf(end, PAGE_TAIL, "],\"cursor\":null}");
    else
        (void)snprintf(end, PAGE_TAIL, "],\"cursor\":\"%016" PRIx64 "%016" PRIx64 "\"}",
                       page->cut_short ? page->hash : query->interval.last + 1, query->began_ms);
}

enum status export_read(const struct export_query *query, const struct catalog *catalog,
                        struct db *db, unsigned shard, char **text, struct fault *fault)
{
    struct page page = {.query = query, .catalog = catalog, .hash = query->interval.start};
    page.text = *text = allocate(LIMIT_DOCUMENT);
    page.length = (size_t)(text_copy(page.text, TEXT("{\"records\":[")) - page.text);
    TRY(db_scan_names(db, shard, DB_PRESENT, query->interval, visit, &page, fault));
    if (page.trouble != NULL)
        return FAIL(fault, STATUS_DAMAGED, "the record at %016" PRIx64 " cannot be exported: %s",
                    page.hash, page.trouble);
    close_page(&page);
    return STATUS_OK;
}
