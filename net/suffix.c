#include "net/suffix.h"

#include "core/hash.h"

enum {
    DIGITS_DEFAULT = 4
};

static uint32_t candidate_count(const struct suffix *suffix)
{
    uint32_t count = 1;
    for (uint32_t i = 0; i < suffix->digits; i++)
        count *= 10;
    return count;
}

// Each owner has an order of its own, which reaches every suffix once.
static uint32_t next_candidate(const struct request *mark)
{
    struct suffix *suffix = &request_terms(mark)->suffix;
    uint64_t chance = hash_bytes(request_owner(mark).bytes, mark->owner_length, mark->hash);
    uint64_t count = candidate_count(suffix);
    uint64_t stride = (chance >> 32) % count / 10 * 10 + 7; // prime to ten
    return (uint32_t)(((chance & UINT32_MAX) + stride * suffix->probes++) % count);
}

static void write_digits(char *end, uint32_t digits, uint32_t number)
{
    for (; digits > 0; digits--, number /= 10)
        *--end = (char)('0' + number % 10);
}

static void set_candidate(const struct charter *charter, struct request *mark, struct request *name,
                          uint32_t candidate)
{
    struct suffix *suffix = &request_terms(mark)->suffix;
    suffix->candidate = candidate;
    write_digits(name->bytes + name->key_length, suffix->digits, candidate);
    if (name->spelling_length > 0)
        write_digits(name->bytes + name->key_length + name->owner_length + name->spelling_length,
                     suffix->digits, candidate);
    compose_aim(charter, catalog_at(charter->catalog, key_namespace(request_key(name))), name);
}

static struct request *compose_whole(struct composer *composer, struct text stem, uint32_t digits)
{
    struct call_name whole = composer->call->names[0];
    char spelling[LIMIT_SPELLING + 1 + LIMIT_DIGITS];
    char *end = text_copy(text_copy(spelling, stem), (struct text){"#000000", 1 + digits});
    whole.spelling = text_between(spelling, end);
    return compose_request(composer, &whole, STEP_CLAIM);
}

struct request *suffix_begin(struct composer *composer, struct request *mark)
{
    uint32_t digits = (uint32_t)call_number(composer->call, FIELD_DIGITS, DIGITS_DEFAULT);
    const struct call_name *stem = &composer->call->names[0];
    // A stem that is too long for the buffer has been refused already.
    struct request *name = compose_whole(composer, mark->done ? TEXT("") : stem->spelling, digits);
    if (mark->done)
        return name;
    // White space is trimmed from the end of the stem, but would stay in the middle of the whole.
    struct text folded = key_name(request_key(mark));
    if (name->done || name->key_length != mark->key_length + 1 + digits) {
        pool_give_back(composer->pool, name);
        name = compose_whole(composer, folded, digits);
    }
    if (name->done)
        return name;

    compose_check(composer->charter, stem->found, name, folded);
    // A hash that no name has. A mark is held before its name, and so must never be held after one.
    mark->hash = key_finish(mark->bytes, mark->key_length, composer->charter->seed + 1);
    request_terms(mark)->suffix.digits = digits;
    set_candidate(composer->charter, mark, name, next_candidate(mark));
    return name;
}

bool suffix_goes_on(struct session *session, struct request *mark)
{
    struct router *router = session->all->router;
    const struct charter *charter = router->node->charter;
    struct request *name = mark->next_reply;
    struct suffix *suffix = &request_terms(mark)->suffix;
    if (mark->status == STATUS_NO) {
        suffix->marked = (uint32_t)mark->id + 1;
        suffix->probes = 0;
        set_candidate(charter, mark, name, (uint32_t)mark->id);
    } else if (mark->status == STATUS_OK && name->status == STATUS_NO &&
               suffix->probes < candidate_count(suffix)) {
        set_candidate(charter, mark, name, next_candidate(mark));
    } else {
        // A KEY may have brought back the answer to another try.
        if (mark->status == STATUS_OK && name->status == STATUS_OK)
            set_candidate(charter, mark, name, (uint32_t)mark->id);
        name->reason = REASON_CLAIMED;
        return false;
    }
    name->status = STATUS_OK;
    router_send_by_hash(router, mark);
    return true;
}
