#include "core/access/rights.h"

#include <jansson.h>

static const struct right rights[OP_END] = {
    [OP_OWNER] = {ROLE_READ, REACH_NAMES},        [OP_LOOKUP] = {ROLE_READ, REACH_NAMES},
    [OP_AVAILABLE] = {ROLE_READ, REACH_NAMES},    [OP_INSPECT] = {ROLE_READ, REACH_NAMES},
    [OP_WHERE] = {ROLE_READ, REACH_NAMES},        [OP_STATUS] = {ROLE_READ, REACH_NAMES},
    [OP_RANGES] = {ROLE_READ, REACH_NAMES},       [OP_TOP] = {ROLE_READ, REACH_NAMES},
    [OP_TOPCLIENTS] = {ROLE_READ, REACH_NAMES},   [OP_NSLIST] = {ROLE_READ, REACH_POLICY},
    [OP_JOBS] = {ROLE_READ, REACH_NODE},

    [OP_CLAIM] = {ROLE_CLAIM, REACH_NAMES},       [OP_RESERVE] = {ROLE_CLAIM, REACH_NAMES},
    [OP_CONFIRM] = {ROLE_CLAIM, REACH_NAMES},     [OP_CANCEL] = {ROLE_CLAIM, REACH_NAMES},
    [OP_RELEASE] = {ROLE_CLAIM, REACH_NAMES},     [OP_MCLAIM] = {ROLE_CLAIM, REACH_NAMES},
    [OP_MRESERVE] = {ROLE_CLAIM, REACH_NAMES},    [OP_MCONFIRM] = {ROLE_CLAIM, REACH_NAMES},
    [OP_MCANCEL] = {ROLE_CLAIM, REACH_NAMES},     [OP_MRELEASE] = {ROLE_CLAIM, REACH_NAMES},
    [OP_SWAP] = {ROLE_CLAIM, REACH_NAMES},        [OP_TRANSFER] = {ROLE_CLAIM, REACH_NAMES},
    [OP_CLAIMSUFFIX] = {ROLE_CLAIM, REACH_NAMES}, [OP_NEXTID] = {ROLE_CLAIM, REACH_NAMES},

    [OP_IMPORT] = {ROLE_ADMIN, REACH_NAMES},      [OP_ERASE] = {ROLE_ADMIN, REACH_NAMES},
    [OP_EXPORT] = {ROLE_ADMIN, REACH_FILTER},     [OP_NSCREATE] = {ROLE_ADMIN, REACH_NAMESPACE},
    [OP_NSSET] = {ROLE_ADMIN, REACH_NAMESPACE},   [OP_CLOSE] = {ROLE_ADMIN, REACH_NAMESPACE},
    [OP_OPEN] = {ROLE_ADMIN, REACH_NAMESPACE},
};

struct right right_of(enum op op)
{
    return rights[op].role == ROLE_NONE ? (struct right){ROLE_ADMIN, REACH_NODE} : rights[op];
}

static struct text namespace_of(struct text space)
{
    const char *slash = memchr(space.bytes, '/', space.length);
    return slash == NULL ? space : text_between(space.bytes, slash);
}

bool rights_cover(const struct token *token, struct text space)
{
    for (size_t i = 0; i < token->scope_count; i++) {
        struct text scope = text_of(token->scopes[i]);
        if (text_equal(scope, space) || text_equal(scope, namespace_of(space)))
            return true;
    }
    return token->scope_count == 0;
}

bool rights_touch(const struct token *token, struct text space)
{
    for (size_t i = 0; i < token->scope_count; i++)
        if (text_equal(namespace_of(text_of(token->scopes[i])), space))
            return true;
    return token->scope_count == 0;
}

bool rights_cover_filter(const struct token *token, struct text settings)
{
    json_t *filter = json_loadb(settings.bytes, settings.length, JSON_REJECT_DUPLICATES, NULL);
    const char *space = json_string_value(json_object_get(filter, "namespace"));
    bool covered = space != NULL && json_object_get(filter, "namespace_hex") == NULL &&
                   rights_cover(token, text_of(space));
    json_decref(filter);
    return covered;
}

char *rights_redact(const char *report)
{
    static const char *const lists[] = {"names", "clients", "namespaces", "closed_namespaces"};
    json_t *json = json_loads(report, JSON_ALLOW_NUL, NULL);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        if (json_array_clear(json_object_get(json, lists[i])) == 0)
            json_object_set_new(json, "totals_only", json_true());
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return text != NULL ? text : strdup("{}");
}
