// dibs_call for C strings.
#include "core/limits.h"
#include "net/client/dibs.h"

static enum dibs_status call_by_name(struct dibs *client, struct dibs_request request,
                                     const char *ns, const char *name, struct dibs_reply *reply)
{
    request.ns = dibs_string(ns);
    request.name = dibs_string(name);
    return dibs_call(client, &request, reply);
}

static enum dibs_status call_by_names(struct dibs *client, struct dibs_request request,
                                      const struct dibs_name *names, size_t count,
                                      struct dibs_reply *reply)
{
    struct dibs_text namespaces[LIMIT_NAMES_CHANGED];
    struct dibs_text spellings[LIMIT_NAMES_CHANGED];
    if (count > LIMIT_NAMES_CHANGED) {
        *reply =
            (struct dibs_reply){.status = DIBS_ERR, .message = "a change takes at most 16 names"};
        return reply->status;
    }
    for (size_t i = 0; i < count; i++) {
        namespaces[i] = dibs_string(names[i].ns);
        spellings[i] = dibs_string(names[i].name);
    }
    request.namespaces = namespaces;
    request.names = spellings;
    request.name_count = count;
    return dibs_call(client, &request, reply);
}

enum dibs_status dibs_claim(struct dibs *client, const char *ns, const char *name,
                            const char *owner, struct dibs_reply *reply)
{
    struct dibs_request request = {.op = DIBS_CLAIM, .owner = dibs_string(owner)};
    return call_by_name(client, request, ns, name, reply);
}

enum dibs_status dibs_reserve(struct dibs *client, const char *ns, const char *name,
                              const char *owner, uint64_t ttl_ms, const char *end_user,
                              struct dibs_reply *reply)
{
    struct dibs_request request = {
        .op = DIBS_RESERVE,
        .owner = dibs_string(owner),
        .ttl_ms = ttl_ms,
        .client = dibs_string(end_user),
    };
    return call_by_name(client, request, ns, name, reply);
}

enum dibs_status dibs_confirm(struct dibs *client, const char *ns, const char *name,
                              const char *owner, uint64_t id, struct dibs_reply *reply)
{
    struct dibs_request request = {.op = DIBS_CONFIRM, .owner = dibs_string(owner), .id = id};
    return call_by_name(client, request, ns, name, reply);
}

enum dibs_status dibs_cancel(struct dibs *client, const char *ns, const char *name,
                             const char *owner, uint64_t id, struct dibs_reply *reply)
{
    struct dibs_request request = {.op = DIBS_CANCEL, .owner = dibs_string(owner), .id = id};
    return call_by_name(client, request, ns, name, reply);
}

enum dibs_status dibs_release(struct dibs *client, const char *ns, const char *name,
                              const char *owner, uint64_t id, struct dibs_reply *reply)
{
    struct dibs_request request = {.op = DIBS_RELEASE, .owner = dibs_string(owner), .id = id};
    return call_by_name(client, request, ns, name, reply);
}

enum dibs_status dibs_swap(struct dibs *client, const char *ns, const char *old_name,
                           const char *new_name, const char *owner, const char *key,
                           struct dibs_reply *reply)
{
    struct dibs_request request = {
        .op = DIBS_SWAP, .owner = dibs_string(owner), .key = dibs_string(key)};
    const struct dibs_name names[] = {{ns, old_name}, {ns, new_name}};
    return call_by_names(client, request, names, 2, reply);
}

enum dibs_status dibs_transfer(struct dibs *client, const char *ns, const char *name,
                               const char *from, const char *to, const char *key,
                               struct dibs_reply *reply)
{
    struct dibs_request request = {
        .op = DIBS_TRANSFER,
        .owner = dibs_string(from),
        .to = dibs_string(to),
        .key = dibs_string(key),
    };
    return call_by_name(client, request, ns, name, reply);
}

enum dibs_status dibs_claim_suffix(struct dibs *client, const char *ns, const char *stem,
                                   const char *owner, struct dibs_reply *reply)
{
    struct dibs_request request = {.op = DIBS_CLAIMSUFFIX, .owner = dibs_string(owner)};
    return call_by_name(client, request, ns, stem, reply);
}

enum dibs_status dibs_owner(struct dibs *client, const char *ns, const char *name,
                            struct dibs_reply *reply)
{
    return call_by_name(client, (struct dibs_request){.op = DIBS_OWNER}, ns, name, reply);
}

enum dibs_status dibs_lookup(struct dibs *client, const char *ns, const char *name,
                             struct dibs_reply *reply)
{
    return call_by_name(client, (struct dibs_request){.op = DIBS_LOOKUP}, ns, name, reply);
}

enum dibs_status dibs_next_ids(struct dibs *client, uint64_t count, struct dibs_reply *reply)
{
    return dibs_call(client, &(struct dibs_request){.op = DIBS_NEXTID, .count = count}, reply);
}

enum dibs_status dibs_claim_all(struct dibs *client, const struct dibs_name *names, size_t count,
                                const char *owner, struct dibs_reply *reply)
{
    struct dibs_request request = {.op = DIBS_MCLAIM, .owner = dibs_string(owner)};
    return call_by_names(client, request, names, count, reply);
}

enum dibs_status dibs_reserve_all(struct dibs *client, const struct dibs_name *names, size_t count,
                                  const char *owner, uint64_t ttl_ms, const char *end_user,
                                  struct dibs_reply *reply)
{
    struct dibs_request request = {
        .op = DIBS_MRESERVE,
        .owner = dibs_string(owner),
        .ttl_ms = ttl_ms,
        .client = dibs_string(end_user),
    };
    return call_by_names(client, request, names, count, reply);
}

enum dibs_status dibs_confirm_all(struct dibs *client, const struct dibs_name *names, size_t count,
                                  const char *owner, struct dibs_reply *reply)
{
    struct dibs_request request = {.op = DIBS_MCONFIRM, .owner = dibs_string(owner)};
    return call_by_names(client, request, names, count, reply);
}

enum dibs_status dibs_cancel_all(struct dibs *client, const struct dibs_name *names, size_t count,
                                 const char *owner, const char *key, struct dibs_reply *reply)
{
    struct dibs_request request = {
        .op = DIBS_MCANCEL, .owner = dibs_string(owner), .key = dibs_string(key)};
    return call_by_names(client, request, names, count, reply);
}

enum dibs_status dibs_release_all(struct dibs *client, const struct dibs_name *names, size_t count,
                                  const char *owner, const char *key, struct dibs_reply *reply)
{
    struct dibs_request request = {
        .op = DIBS_MRELEASE, .owner = dibs_string(owner), .key = dibs_string(key)};
    return call_by_names(client, request, names, count, reply);
}
