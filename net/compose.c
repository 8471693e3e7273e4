#include "net/compose.h"

#include "core/hash.h"

enum {
    BYTES_MOST = KEY_MOST + LIMIT_OWNER + LIMIT_SPELLING + sizeof(uint64_t) + sizeof(struct terms) +
                 LIMIT_CLIENT + LIMIT_KEY + LIMIT_OWNER,
};

void compose_aim(const struct charter *charter, const struct space *space, struct request *request)
{
    if (!space->policy.look_alike) {
        request->hash = key_finish(request->bytes, request->key_length, charter->seed);
        return;
    }
    // Look-alikes must meet on one shard.
    const struct skeletons *skeletons = catalog_skeletons(charter->catalog);
    struct text name = key_name(request_key(request));
    struct text scope = text_between(request->bytes + KEY_NAMESPACE_AT, name.bytes);
    request->hash =
        skeleton_hash(skeletons, name, hash_bytes(scope.bytes, scope.length, charter->seed));
    store_be64(request->bytes + KEY_HASH_AT, request->hash);
    if (request->terms_at == 0)
        return;
    struct likeness *likeness = &request_terms(request)->likeness;
    likeness->of_name = likeness->of_spelling =
        policy_digest(&space->policy, skeletons, name, charter->seed);
    if (request->spelling_length > 0)
        likeness->of_spelling =
            policy_digest(&space->policy, skeletons, request_spelling(request), charter->seed);
}

void compose_check(const struct charter *charter, const struct space *space,
                   struct request *request, struct text name)
{
    if (space->policy.name_rules == NULL || request_has(request, FIELD_FORCE))
        return;
    request->message = policy_check_name(&space->policy, catalog_skeletons(charter->catalog), name);
    request->barred = request->message != NULL;
}

static char *add_terms(const struct call *call, const struct policy *policy,
                       struct request *request, const char *end)
{
    struct text client = call_text(call, FIELD_CLIENT);
    struct text key = call_text(call, FIELD_KEY);
    struct text to = call_text(call, FIELD_TO);
    request->terms_at = (uint16_t)round_up((size_t)(end - request->bytes), _Alignof(struct terms));
    struct terms *terms = request_terms(request);
    *terms = (struct terms){
        .ttl_ms = call_number(call, FIELD_TTL, call_number(call, FIELD_UNTIL, 0)),
        .longest_hold_ms = policy->longest_hold_ms,
        .cool_down_ms = policy->cool_down_ms,
        .key_life_ms = policy->key_life_ms,
        .reserve_rate = {policy->reserve_count, policy->reserve_period_ms},
        .guarded = policy->look_alike,
        .client_length = (uint8_t)client.length,
        .key_length = (uint8_t)key.length,
        .to_length = (uint8_t)to.length,
    };
    return text_copy(text_copy(text_copy(terms->bytes, client), key), to);
}

// Room in a request for the holder that its answer shows.
static size_t room_for_holder(const struct command *command)
{
    if (command->reply == REPLY_RECORD)
        return LIMIT_OWNER + LIMIT_SPELLING;
    return command->reply == REPLY_OWNER ? LIMIT_OWNER : 0;
}

// Returns the byte after what it has added to the key.
static char *complete(const struct composer *composer, const struct call_name *name,
                      struct request *request)
{
    const struct call *call = composer->call;
    const struct policy *policy = &name->found->policy;
    struct text folded = key_name(request_key(request));
    enum step step = request->step;
    struct text spelling = text_equal(name->spelling, folded) ? TEXT("") : name->spelling;
    char *end = request_set_holder(request, call_text(call, FIELD_OWNER), spelling);
    if (composer->is_deal || policy->look_alike ||
        (step != STEP_READ && step != STEP_CLAIM && step != STEP_CONFIRM && step != STEP_CANCEL))
        end = add_terms(call, policy, request, end);
    if (step == STEP_CLAIM || step == STEP_RESERVE || step == STEP_IMPORT || step == STEP_READ)
        compose_check(composer->charter, name->found, request, folded);
    request->id = call_number(call, FIELD_ID, 0);
    return end;
}

struct request *compose_request(struct composer *composer, const struct call_name *name,
                                enum step step)
{
    const struct call *call = composer->call;
    const struct command *command = call->command;
    struct request *request = pool_begin(composer->pool, BYTES_MOST);
    *request = (struct request){.op = (uint8_t)command->op,
                                .step = (uint8_t)step,
                                .given = call->given,
                                .parts = (uint16_t)call->name_count};
    char *folded = key_begin(request->bytes, name->found->number, name->tenant);
    size_t length;
    const char *problem = fold_name(&composer->charter->folder, name->found->policy.fold,
                                    name->spelling, folded, &length);
    if (problem != NULL) {
        if (step != STEP_READ)
            request_fail(request, STATUS_BADNAME, problem);
        else
            request_refuse(request, REASON_NOT_CLAIMED);
        request->done = true;
        composer->size = 0;
    } else {
        request->key_length = (uint16_t)((size_t)(folded - request->bytes) + length);
        size_t holder = room_for_holder(command);
        composer->size = holder > 0 ? request->key_length + holder
                                    : (size_t)(complete(composer, name, request) - request->bytes);
        compose_aim(composer->charter, name->found, request);
    }
    pool_take(composer->pool, request, composer->size);
    return request;
}
