// Checks a call, folds its names, and sends a request to the shard of each.
#include "net/session.h"

enum {
    REPLY_ROOM = 192, // for an id, or any error
    REPLY_ROOM_PER_ID = 28,
    REPLY_ROOM_PER_SHARD = 1024,
    NAMESPACE_DEFAULT = 0,
};

#define REFUSE(session, status, ...)                                                               \
    (codec_error((session)->codec.dialect, &(session)->all->reply, status, __VA_ARGS__), false)

static bool has(const struct call *call, enum field field)
{
    return call->given & FIELD_BIT(field);
}

// Splits "users/acme". The tenant's bytes are NULL where there is no slash.
static struct text split_tenant(struct text *space)
{
    const char *slash = memchr(space->bytes, '/', space->length);
    if (slash == NULL)
        return (struct text){NULL, 0};
    struct text tenant = {slash + 1, space->length - (size_t)(slash - space->bytes) - 1};
    space->length -= tenant.length + 1;
    return tenant;
}

static bool check_space(struct session *session, struct text space)
{
    struct text tenant = split_tenant(&space);
    char excerpt[TEXT_EXCERPT_SIZE];
    if (!text_equal(space, TEXT("default")))
        return REFUSE(session, STATUS_NONAMESPACE, "there is no namespace '%s'",
                      text_excerpt(space, excerpt));
    if (tenant.bytes != NULL && (tenant.length == 0 || tenant.length > LIMIT_TENANT))
        return REFUSE(session, STATUS_ERR, "a tenant is 1 to %d bytes", LIMIT_TENANT);
    return true;
}

static bool check(struct session *session, const struct call *call)
{
    if (call->name_count > call->command->most_names)
        return REFUSE(session, STATUS_ERR, "%s takes at most %u names", call->command->name,
                      call->command->most_names);
    if (has(call, FIELD_OWNER) && call->texts[FIELD_OWNER].length - 1 >= LIMIT_OWNER)
        return REFUSE(session, STATUS_ERR, "an owner is 1 to %d bytes", LIMIT_OWNER);
    if (has(call, FIELD_COUNT) && call->numbers[FIELD_COUNT] - 1 >= LIMIT_IDS)
        return REFUSE(session, STATUS_ERR, "a count is 1 to %d", LIMIT_IDS);
    for (size_t i = 0; i < call->name_count; i++)
        if (!check_space(session, call->names[i].space))
            return false;
    return true;
}

static struct request *begin(struct session *session, const struct call *call, size_t parts,
                             size_t bytes_most)
{
    struct request *request = pool_begin(&session->all->pool, bytes_most);
    *request = (struct request){
        .op = (uint8_t)call->command->op, .given = (uint16_t)call->given, .parts = (uint16_t)parts};
    return request;
}

// Room in a request for the holder that its answer shows.
static size_t room_for_holder(const struct command *command)
{
    if (command->reply == REPLY_RECORD)
        return LIMIT_OWNER + LIMIT_SPELLING;
    return command->reply == REPLY_OWNER ? LIMIT_OWNER : 0;
}

static void send_name(struct session *session, const struct call *call, struct call_name name)
{
    struct router *router = session->all->router;
    const struct charter *charter = router->node->charter;
    struct request *request =
        begin(session, call, call->name_count, KEY_MOST + LIMIT_OWNER + LIMIT_SPELLING);
    struct text tenant = split_tenant(&name.space);
    char *folded =
        key_begin(request->bytes, NAMESPACE_DEFAULT, tenant.length > 0 ? tenant : TEXT(""));
    size_t length;
    const char *problem =
        fold_name(&charter->folder, FOLD_CASEFOLD, name.spelling, folded, &length);
    if (problem != NULL) {
        if (call->command->changes)
            request_fail(request, STATUS_BADNAME, problem);
        else
            request_refuse(request, REASON_NOT_CLAIMED);
        request->done = true;
        session_add(session, request, 0, REPLY_ROOM);
        return;
    }
    request->key_length = (uint16_t)((size_t)(folded - request->bytes) + length);
    request->hash = key_finish(request->bytes, request->key_length, charter->seed);

    size_t holder = room_for_holder(call->command);
    size_t bytes = request->key_length + holder;
    if (has(call, FIELD_OWNER)) {
        bool as_folded = text_equal(name.spelling, (struct text){folded, length});
        bytes = (size_t)(request_set_holder(request, call->texts[FIELD_OWNER],
                                            as_folded ? TEXT("") : name.spelling) -
                         request->bytes);
    }
    if (has(call, FIELD_ID))
        request->id = call->numbers[FIELD_ID];
    session_add(session, request, bytes, REPLY_ROOM + holder);
    router_send(router, request, map_find(charter->map, request->hash)->shard);
}

static void send_home(struct session *session, const struct call *call)
{
    struct request *request = begin(session, call, 1, 0);
    request->count = has(call, FIELD_COUNT) ? (uint32_t)call->numbers[FIELD_COUNT] : 1;
    if (has(call, FIELD_AFTER))
        request->id = call->numbers[FIELD_AFTER];
    session_add(session, request, 0, REPLY_ROOM + (size_t)request->count * REPLY_ROOM_PER_ID);
    router_send(session->all->router, request, session->home);
}

static void send_to_all(struct session *session, const struct call *call)
{
    unsigned shard_count = session->all->router->node->charter->shard_count;
    for (unsigned shard = 0; shard < shard_count; shard++) {
        struct request *request = begin(session, call, shard_count, sizeof(struct shard_report));
        session_add(session, request, sizeof(struct shard_report), REPLY_ROOM_PER_SHARD);
        router_send(session->all->router, request, shard);
    }
}

void dispatch(struct session *session, const struct call *call)
{
    if (!check(session, call))
        return;
    if (call->command->route == ROUTE_HOME)
        send_home(session, call);
    else if (call->command->route == ROUTE_ALL)
        send_to_all(session, call);
    else
        for (size_t i = 0; i < call->name_count; i++)
            send_name(session, call, call->names[i]);
}
