// Checks a call, and sends its requests on their way.
#include "core/hash.h"
#include "core/report.h"
#include "net/suffix.h"

#include <assert.h>
#include <err.h>

enum {
    REPLY_ROOM = 192, // for an id, or any error
    REPLY_ROOM_PER_ID = 28,
    REPLY_ROOM_PER_SHARD = 1024,
    SAGA_ROOM_PER_PART = 512, // beside the copies of its request
    SAGA_COPIES = 3,
    STEWARD_ROOM = 2 * LIMIT_DOCUMENT,
};

#define REFUSE(session, status, ...)                                                               \
    (codec_error((session)->codec.dialect, &(session)->all->reply, status, __VA_ARGS__), false)

// Splits "users/acme", and finds the namespace.
static bool resolve(struct session *session, struct call_name *name)
{
    const char *slash = memchr(name->space.bytes, '/', name->space.length);
    const char *end = name->space.bytes + name->space.length;
    struct text space = text_between(name->space.bytes, slash == NULL ? end : slash);
    name->tenant = text_between(slash == NULL ? end : slash + 1, end);
    name->found = catalog_find(session->all->router->node->charter->catalog, space);
    char excerpt[TEXT_EXCERPT_SIZE];
    if (name->found == NULL)
        return REFUSE(session, STATUS_NONAMESPACE, "there is no namespace '%s'",
                      text_excerpt(space, excerpt));
    if (slash != NULL && name->tenant.length - 1 >= LIMIT_TENANT)
        return REFUSE(session, STATUS_ERR, "a tenant is 1 to %d bytes", LIMIT_TENANT);
    return true;
}

static bool check_fields(struct session *session, const struct call *call)
{
    static const struct {
        const char *what;
        uint64_t most;
    } limits[FIELD_END] = {
        [FIELD_OWNER] = {"an owner", LIMIT_OWNER},
        [FIELD_TO] = {"an owner", LIMIT_OWNER},
        [FIELD_CLIENT] = {"a CLIENT", LIMIT_CLIENT},
        [FIELD_KEY] = {"a KEY", LIMIT_KEY},
        [FIELD_SETTINGS] = {"a document of settings", LIMIT_DOCUMENT},
        [FIELD_COUNT] = {"a count", LIMIT_IDS},
        [FIELD_TTL] = {"a ttl in ms", LIMIT_DURATION_MS},
        [FIELD_RATE] = {"a rate", UINT32_MAX},
        [FIELD_UNTIL] = {"UNTIL", INT64_MAX},
        [FIELD_PATH] = {"a folder", LIMIT_FOLDER},
        [FIELD_DIGITS] = {"DIGITS", LIMIT_DIGITS},
    };
    for (unsigned rest = call->given; rest != 0; rest &= rest - 1) {
        int field = __builtin_ctz(rest);
        if (limits[field].most == 0)
            continue;
        bool is_text = field_table[field].type == TYPE_TEXT;
        if ((is_text ? call->texts[field].length : call->numbers[field]) - 1 >= limits[field].most)
            return REFUSE(session, STATUS_ERR, "%s is 1 to %ju%s", limits[field].what,
                          (uintmax_t)limits[field].most, is_text ? " bytes" : "");
    }
    return true;
}

static bool check(struct session *session, struct call *call)
{
    const struct command *command = call->command;
    if (call->name_count > command->most_names)
        return REFUSE(session, STATUS_ERR, "%s takes at most %u names", command->name,
                      command->most_names);
    if (call->name_count < command_least_names(command))
        return REFUSE(session, STATUS_ERR, "%s has too few names", command->name);
    for (size_t i = 0; i < call->name_count; i++)
        if (!resolve(session, &call->names[i]))
            return false;
    return check_fields(session, call);
}

static void log_force(const struct call *call)
{
    char space[TEXT_EXCERPT_SIZE];
    char name[TEXT_EXCERPT_SIZE];
    for (size_t i = 0; i < call->name_count; i++)
        warnx("%s with FORCE: '%s' in '%s'", call->command->name,
              text_excerpt(call->names[i].spelling, name),
              text_excerpt(call->names[i].space, space));
}

static uint64_t digest_text(uint64_t digest, struct text text)
{
    return hash_bytes(text.bytes, text.length, digest + text.length);
}

// Retry records keep this, so what goes into it never changes.
static uint64_t digest_arguments(const struct call *call, struct request *const *parts,
                                 size_t count, uint64_t seed)
{
    uint64_t words[] = {call->command->op, call_number(call, FIELD_TTL, 0),
                        call_number(call, FIELD_ID, 0), request_terms(parts[0])->suffix.digits,
                        call_has(call, FIELD_FORCE)};
    char numbers[sizeof words];
    store_words(numbers, sizeof numbers, words, sizeof words);
    uint64_t digest = digest_text(seed, (struct text){numbers, sizeof numbers});
    digest =
        digest_text(digest_text(digest, call_text(call, FIELD_OWNER)), call_text(call, FIELD_TO));
    for (size_t i = 0; i < count; i++)
        digest = digest_text(digest, request_key(parts[i]));
    return call->command->op == OP_SWAP ? digest_text(digest, call->names[1].spelling) : digest;
}

// Returns their number.
static size_t compose_parts(struct composer *composer, struct request *parts[LIMIT_NAMES_CHANGED])
{
    const struct call *call = composer->call;
    enum op op = call->command->op;
    if (op == OP_CLAIMSUFFIX) {
        parts[0] = compose_request(composer, &call->names[0], STEP_MARK_SUFFIX);
        parts[1] = suffix_begin(composer, parts[0]);
        return 2;
    }
    for (size_t i = 0; i < call->name_count; i++)
        parts[i] = compose_request(composer, &call->names[i],
                                   op == OP_SWAP && i == 0 ? STEP_RELEASE : call->command->step);
    if (op != OP_SWAP || call->name_count != 2 || parts[0]->done ||
        !text_equal(request_key(parts[0]), request_key(parts[1])))
        return call->name_count;
    pool_give_back(composer->pool, parts[0]);
    parts[0] = parts[1];
    parts[0]->step = STEP_RESPELL;
    return 1;
}

static void sort_by_hash(struct request **parts, size_t count)
{
    for (size_t i = 1; i < count; i++)
        for (size_t at = i; at > 0 && parts[at - 1]->hash > parts[at]->hash; at--) {
            struct request *greater = parts[at - 1];
            parts[at - 1] = parts[at];
            parts[at] = greater;
        }
}

// Only the lead travels. Its shard answers the other parts in place.
static void send_deal(struct session *session, struct composer *composer)
{
    const struct call *call = composer->call;
    struct request *parts[LIMIT_NAMES_CHANGED];
    assert(call->name_count > 0);
    size_t count = compose_parts(composer, parts);
    bool refused = false;
    for (size_t i = 0; i < count; i++) {
        refused |= parts[i]->done;
        parts[i]->index = (uint8_t)i;
        parts[i]->parts = (uint16_t)count;
    }
    uint64_t arguments = 0;
    if (!refused && call_has(call, FIELD_KEY))
        arguments = digest_arguments(call, parts, call->command->op == OP_CLAIMSUFFIX ? 1 : count,
                                     composer->charter->seed);
    if (call->command->op != OP_CLAIMSUFFIX)
        sort_by_hash(parts, count);
    for (size_t i = 0; i < count; i++) {
        size_t length = parts[i]->done ? 0 : request_length(parts[i]);
        parts[i]->done = refused || i > 0;
        session_add(session, parts[i],
                    REPLY_ROOM + length +
                        (count > 1 ? SAGA_ROOM_PER_PART + SAGA_COPIES * length : 0));
    }
    if (refused)
        return;
    parts[0]->span = (uint8_t)count;
    request_terms(parts[0])->arguments = arguments;
    session_send(session, parts[0]);
}

static void send_names(struct session *session, const struct call *call)
{
    const struct command *command = call->command;
    struct composer composer = {
        .pool = &session->all->pool, .charter = session->all->router->node->charter, .call = call};
    // An import has a line for each name, and a log must not keep what is being erased.
    if (call_has(call, FIELD_FORCE) && command->op != OP_IMPORT && command->op != OP_ERASE)
        log_force(call);
    composer.is_deal =
        command->changes && (call->name_count > 1 || command->step == STEP_RESERVE ||
                             command->op == OP_CLAIMSUFFIX || call_has(call, FIELD_KEY));
    if (composer.is_deal) {
        send_deal(session, &composer);
        return;
    }
    struct request *first = NULL;
    for (size_t i = 0; i < call->name_count; i++) {
        struct request *request = compose_request(&composer, &call->names[i], command->step);
        // A reply that shows the holder is about as long as its request.
        session_add(session, request, REPLY_ROOM + (command->changes ? 1 : 2) * composer.size);
        first = i == 0 ? request : first;
    }
    if (first != NULL)
        session_send(session, first);
}

static struct request *add_request(struct session *session, const struct call *call, size_t parts,
                                   size_t bytes, size_t reply_room)
{
    struct request *request = pool_begin(&session->all->pool, bytes);
    *request = (struct request){.op = (uint8_t)call->command->op,
                                .given = call->given,
                                .parts = (uint16_t)parts,
                                .totals_only = pass_is_scoped(&session->codec.pass)};
    pool_take(&session->all->pool, request, bytes);
    session_add(session, request, bytes + reply_room);
    return request;
}

static void send_home(struct session *session, const struct call *call)
{
    size_t count = call_number(call, FIELD_COUNT, 1);
    struct request *request =
        add_request(session, call, 1, 0, REPLY_ROOM + count * REPLY_ROOM_PER_ID);
    request->count = (uint32_t)count;
    request->id = call_number(call, FIELD_AFTER, 0);
    router_send(session->all->router, request, session->home);
}

static void send_to_all(struct session *session, const struct call *call)
{
    unsigned shard_count = session->all->router->node->charter->shard_count;
    size_t size = report_size(call->command->op);
    for (unsigned shard = 0; shard < shard_count; shard++)
        router_send(session->all->router,
                    add_request(session, call, shard_count, size, REPLY_ROOM_PER_SHARD + size),
                    shard);
}

// Reads what goes into the request's hash and id.
static bool read_operands(struct session *session, const struct call *call, uint64_t *hash,
                          uint64_t *id)
{
    struct text start = call_text(call, FIELD_START);
    char digits[TEXT_EXCERPT_SIZE];
    text_excerpt(start, digits);
    if (call_has(call, FIELD_START) &&
        (start.length - 1 >= 16 || strspn(digits, "0123456789abcdefABCDEF") != start.length))
        return REFUSE(session, STATUS_ERR,
                      "a start is a hash of up to 16 hex digits; see `dibs ranges`");
    *hash = strtoull(digits, NULL, 16);
    bool on = text_is_word(call_text(call, FIELD_MODE), "ON");
    if (call_has(call, FIELD_MODE) && !on && !text_is_word(call->texts[FIELD_MODE], "OFF"))
        return REFUSE(session, STATUS_ERR, "the balancer is on or off");
    *id = call_number(call, FIELD_SHARD, call_number(call, FIELD_JOB, on));
    return true;
}

// NULL if it has been answered.
static struct request *add_named_order(struct session *session, const struct call *call)
{
    struct composer composer = {.pool = &session->all->pool,
                                .charter = session->all->router->node->charter,
                                .call = call,
                                .is_deal = true};
    struct request *request = compose_request(&composer, &call->names[0], STEP_IMPOSE);
    session_add(session, request, composer.size + STEWARD_ROOM);
    return request->done ? NULL : request;
}

static struct request *add_order(struct session *session, const struct call *call)
{
    uint64_t hash;
    uint64_t id;
    if (!read_operands(session, call, &hash, &id))
        return NULL;
    struct text name = call_text(call, call_has(call, FIELD_LABEL) ? FIELD_LABEL : FIELD_NAMESPACE);
    name.length = min_u64(name.length, LIMIT_NAMESPACE + 1); // still too long, if it was
    struct request *request = add_request(session, call, 1, name.length, STEWARD_ROOM);
    request->hash = hash;
    request->id = id;
    request->key_length = (uint16_t)name.length;
    text_copy(request->bytes, name);
    struct text settings =
        call_text(call, call_has(call, FIELD_PATH) ? FIELD_PATH : FIELD_SETTINGS);
    request->count = (uint32_t)call_number(call, FIELD_RATE, settings.length);
    if (settings.length > 0)
        request->document = memcpy(allocate(settings.length), settings.bytes, settings.length);
    return request;
}

static void send_to_steward(struct session *session, const struct call *call)
{
    struct request *request =
        call->name_count > 0 ? add_named_order(session, call) : add_order(session, call);
    if (request == NULL)
        return;
    router_send(session->all->router, request, node_steward(session->all->router->node));
    // What follows may need the namespace.
    session->awaited = request;
}

void dispatch(struct session *session, struct call *call)
{
    if (!check(session, call))
        return;
    if (call->command->route == ROUTE_BY_NAME)
        send_names(session, call);
    else if (call->command->route == ROUTE_HOME)
        send_home(session, call);
    else if (call->command->route == ROUTE_ALL)
        send_to_all(session, call);
    else
        send_to_steward(session, call);
}
