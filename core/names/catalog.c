#include "core/names/catalog.h"

#include "core/hash.h"
#include "core/memory.h"
#include "core/names/confusables.h"
#include "core/names/settings.h"

#include <assert.h>
#include <stdlib.h>

#define DEFAULT_NAME TEXT("default")

enum {
    SLOT_COUNT = 2 * LIMIT_NAMESPACES
};

struct entry {
    struct space space;
    char name[LIMIT_NAMESPACE];
};

// Namespaces are never removed, so an entry's place is its number.
struct catalog {
    struct skeletons *skeletons;
    size_t count;
    size_t rules_size;
    uint16_t slots[SLOT_COUNT]; // numbers, by open addressing; 0 is free, as `default` needs none
    struct entry entries[];
};

// Where the name is, or else where it belongs.
static size_t slot_of(const struct catalog *catalog, struct text name)
{
    size_t at = hash_bytes(name.bytes, name.length, 0) % SLOT_COUNT;
    while (catalog->slots[at] && !text_equal(catalog->entries[catalog->slots[at]].space.name, name))
        at = (at + 1) % SLOT_COUNT;
    return at;
}

const struct space *catalog_find(const struct catalog *catalog, struct text name)
{
    if (text_equal(DEFAULT_NAME, name))
        return &catalog->entries[0].space;
    uint16_t number = catalog->slots[slot_of(catalog, name)];
    return number ? &catalog->entries[number].space : NULL;
}

const struct space *catalog_at(const struct catalog *catalog, uint16_t number)
{
    return number < catalog->count ? &catalog->entries[number].space : NULL;
}

const struct skeletons *catalog_skeletons(const struct catalog *catalog)
{
    return catalog->skeletons;
}

static struct catalog *make_room(size_t count, struct skeletons *skeletons)
{
    struct catalog *catalog = allocate_zeroed(1, sizeof *catalog + count * sizeof(struct entry));
    catalog->skeletons = skeleton_retain(skeletons);
    return catalog;
}

// Copies the namespace's name, and shares its rules.
static void append(struct catalog *catalog, const struct space *space)
{
    struct entry *entry = &catalog->entries[catalog->count];
    text_copy(entry->name, space->name);
    entry->space = *space;
    entry->space.name.bytes = entry->name;
    entry->space.number = (uint16_t)catalog->count++;
    catalog->slots[slot_of(catalog, space->name)] = entry->space.number;
    catalog->rules_size += policy_size(&space->policy);
    policy_retain(&space->policy);
}

struct catalog *catalog_new(void)
{
    struct draft draft;
    draft_begin(&draft, NULL);
    struct catalog *catalog = make_room(1, NULL);
    append(catalog, &(struct space){.name = DEFAULT_NAME, .policy = draft.policy});
    draft_free(&draft);
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    for (size_t i = 0; i < catalog->count; i++)
        policy_release(&catalog->entries[i].space.policy);
    skeleton_release(catalog->skeletons);
    free(catalog);
}

static bool is_valid_name(struct text name)
{
    for (size_t i = 0; i < name.length; i++) {
        char c = name.bytes[i];
        if (!(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z') && !(c >= '0' && c <= '9') &&
            c != '_' && c != '-' && c != '.')
            return false;
    }
    return name.length > 0 && name.length <= LIMIT_NAMESPACE;
}

static enum status check_name(const struct catalog *catalog, enum catalog_change change,
                              struct text name, struct fault *fault)
{
    char excerpt[TEXT_EXCERPT_SIZE];
    text_excerpt(name, excerpt);
    bool full = catalog->count == LIMIT_NAMESPACES;
    if (catalog_find(catalog, name))
        return STATUS_OK;
    if (change == CATALOG_SET)
        return FAIL(fault, STATUS_NONAMESPACE,
                    "there is no namespace \"%s\"; check the name, or create it", excerpt);
    if (!is_valid_name(name))
        return FAIL(fault, STATUS_ERR,
                    "\"%s\" cannot name a namespace; use 1 to %d of A-Z a-z 0-9 _ - .", excerpt,
                    LIMIT_NAMESPACE);
    if (full)
        return FAIL(fault, STATUS_ERR,
                    "there are %d namespaces, which is the limit; use tenants (namespace/tenant)",
                    LIMIT_NAMESPACES);
    return STATUS_OK;
}

static bool is_same(const struct space *a, const struct space *b)
{
    json_t *first = draft_describe(a, true);
    json_t *second = draft_describe(b, true);
    bool same = json_equal(first, second);
    json_decref(first);
    json_decref(second);
    return same;
}

static enum status check_space(const struct catalog *catalog, enum catalog_change change,
                               const struct space *space, struct fault *fault)
{
    const struct space *old = catalog_find(catalog, space->name);
    if (old && change == CATALOG_CREATE && !is_same(old, space))
        return FAIL(fault, STATUS_ERR,
                    "the namespace \"%.*s\" exists, with other settings; set them instead, or "
                    "choose another name",
                    (int)old->name.length, old->name.bytes);
    size_t before = old ? policy_size(&old->policy) : 0;
    size_t after = policy_size(&space->policy);
    if (after > before && catalog->rules_size + after - before > CATALOG_RULES_MOST)
        return FAIL(fault, STATUS_ERR,
                    "the reserved-words and characters of all namespaces would take over %d MiB; "
                    "shorten some, or let tenants share a namespace",
                    CATALOG_RULES_MOST >> 20);
    return STATUS_OK;
}

static struct catalog *copy_with(const struct catalog *catalog, const struct space *space,
                                 struct skeletons *skeletons)
{
    const struct space *old = catalog_find(catalog, space->name);
    struct catalog *next = make_room(catalog->count + !old, skeletons);
    for (size_t i = 0; i < catalog->count; i++)
        append(next, &catalog->entries[i].space == old ? space : &catalog->entries[i].space);
    if (!old)
        append(next, space);
    return next;
}

enum status catalog_with(const struct catalog *catalog, const struct folder *folder,
                         enum catalog_change change, struct text name, struct text settings,
                         struct catalog **next, struct fault *fault)
{
    TRY(check_name(catalog, change, name, fault));
    struct draft draft;
    draft_begin(&draft, change == CATALOG_SET ? catalog_find(catalog, name) : NULL);
    struct skeletons *skeletons = skeleton_retain(catalog->skeletons);
    struct space space = {.name = name};

    enum status status = settings_apply(&draft, folder, change, settings, fault);
    if (status == STATUS_OK && draft.policy.look_alike && !skeletons)
        status = confusables_tabulate(folder, &skeletons, fault);
    if (status == STATUS_OK)
        status = draft_finish(&draft, skeletons, &space, fault);
    if (status == STATUS_OK)
        status = check_space(catalog, change, &space, fault);
    if (status == STATUS_OK)
        *next = copy_with(catalog, &space, skeletons);

    policy_release(&space.policy);
    skeleton_release(skeletons);
    draft_free(&draft);
    return status;
}

static json_t *describe_all(const struct catalog *catalog, bool whole)
{
    json_t *all = json_array();
    for (size_t i = 0; i < catalog->count; i++)
        json_array_append_new(all, draft_describe(&catalog->entries[i].space, whole));
    return all;
}

char *catalog_describe(const struct catalog *catalog, const struct space *space)
{
    json_t *json = space ? draft_describe(space, true)
                         : json_pack("{s:o}", "namespaces", describe_all(catalog, false));
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    assert(text && strlen(text) <= LIMIT_DOCUMENT);
    return text;
}

json_t *catalog_to_json(const struct catalog *catalog)
{
    return describe_all(catalog, true);
}

static bool append_described(struct catalog *catalog, json_t *description)
{
    const char *name = json_string_value(json_object_get(description, "name"));
    struct space space = {.name = text_of(name ? name : "")};
    if (catalog->count == 0 ? !text_equal(space.name, DEFAULT_NAME)
                            : !is_valid_name(space.name) || catalog_find(catalog, space.name))
        return false;
    struct draft draft;
    struct fault fault;
    draft_begin(&draft, NULL);
    bool whole = draft_read_description(&draft, description) &&
                 (catalog->skeletons || !draft.policy.look_alike) &&
                 draft_finish(&draft, catalog->skeletons, &space, &fault) == STATUS_OK;
    if (whole)
        append(catalog, &space);
    policy_release(&space.policy);
    draft_free(&draft);
    return whole;
}

struct catalog *catalog_from_json(json_t *json, struct skeletons *skeletons)
{
    size_t count = json_array_size(json);
    if (count == 0 || count > LIMIT_NAMESPACES)
        return NULL;
    struct catalog *catalog = make_room(count, skeletons);
    for (size_t i = 0; i < count; i++) {
        if (!append_described(catalog, json_array_get(json, i))) {
            catalog_free(catalog);
            return NULL;
        }
    }
    return catalog;
}
