#include "core/claims/deal.h"

#include "core/claims/record.h"
#include "core/claims/rules.h"

enum {
    RETRY_HEAD_SIZE = FORM_TIMED_SIZE + sizeof(uint64_t),
    RESULT_SIZE = 1 + sizeof(uint64_t),
};

static struct text retry_key(char key[KEY_MOST], const struct request *lead)
{
    return key_qualify(key, request_key(lead), FACET_RETRY, terms_key(request_terms(lead)));
}

static bool wants_retry_record(const struct request *lead)
{
    return request_has(lead, FIELD_KEY) && lead->step != STEP_RECALL;
}

enum verdict deal_recall(struct ledger *ledger, struct request *lead)
{
    if (!wants_retry_record(lead))
        return VERDICT_UNDECIDED;
    char key[KEY_MOST];
    struct text value;
    if (!ledger_read(ledger, retry_key(key, lead), &value))
        return VERDICT_COLD;
    request_terms(lead)->retry_stored = value.length > 0;
    if (value.length == 0 || ledger_has_passed(ledger, value_deadline(value)))
        return VERDICT_UNDECIDED;
    if (value.length != RETRY_HEAD_SIZE + (size_t)lead->span * RESULT_SIZE ||
        load_le64(value.bytes + FORM_TIMED_SIZE) != request_terms(lead)->arguments) {
        request_fail(lead, STATUS_KEYREUSED,
                     "this KEY was used for this name with other arguments; use a new one");
        return VERDICT_DONE;
    }
    // Whether a reservation has ended since is for each name's own shard to say.
    bool reserves = lead->step == STEP_RESERVE;
    struct request *parts[LIMIT_NAMES_CHANGED];
    const char *result = value.bytes + RETRY_HEAD_SIZE;
    for (unsigned i = 0, count = request_parts(lead, parts); i < count;
         i++, result += RESULT_SIZE) {
        parts[i]->status = (uint8_t)result[0];
        parts[i]->reason = REASON_NOT_HOLDER;
        parts[i]->id = load_le64(result + 1);
        if (reserves)
            parts[i]->step = STEP_RECALL;
    }
    return reserves ? VERDICT_UNDECIDED : VERDICT_DONE;
}

static void remember(struct ledger *ledger, struct request *const *parts, unsigned count)
{
    const struct terms *terms = request_terms(parts[0]);
    char value[RETRY_HEAD_SIZE + LIMIT_NAMES_CHANGED * RESULT_SIZE];
    char *end = store_le64(value_put_deadline(value, ledger->now_ms + terms->key_life_ms),
                           terms->arguments);
    for (unsigned i = 0; i < min_u64(count, LIMIT_NAMES_CHANGED); i++) {
        *end = (char)parts[i]->status;
        end = store_le64(end + 1, parts[i]->id);
    }
    char key[KEY_MOST];
    ledger_change(ledger,
                  &(struct change){retry_key(key, parts[0]), text_between(value, end),
                                   terms->retry_stored ? PRIOR_OTHER : PRIOR_NONE, TEXT("")});
}

static uint16_t space_of(const struct request *part)
{
    return key_namespace(request_key(part));
}

// The tokens that a part pays: those of all new reservations in its namespace, if it is their
// first.
static unsigned price(struct request *const *parts, unsigned count, unsigned at)
{
    unsigned tokens = 0;
    for (unsigned i = 0; i < count; i++) {
        if (parts[i]->effect != EFFECT_RESERVED || space_of(parts[i]) != space_of(parts[at]))
            continue;
        if (tokens++ == 0 && i != at)
            return 0;
    }
    return request_terms(parts[at])->reserve_rate.count == 0 ? 0 : tokens;
}

static bool pay(struct ledger *ledger, struct request *part, unsigned tokens)
{
    const struct terms *terms = request_terms(part);
    if (tokens > terms->reserve_rate.count) {
        request_fail(
            part, STATUS_ERR,
            "these are more names than the namespace's reserve-rate lets a client reserve");
        return false;
    }
    uint64_t wait_ms = limiter_take(ledger->limiter, space_of(part), terms_client(terms),
                                    terms->reserve_rate, tokens, ledger->monotonic_ms);
    if (wait_ms > 0) {
        part->id = wait_ms;
        request_fail(part, STATUS_RATELIMIT, "this client is over the namespace's reserve-rate");
    }
    return wait_ms == 0;
}

static bool keep_to_rate(struct ledger *ledger, struct request *const *parts, unsigned count)
{
    if (!request_has(parts[0], FIELD_CLIENT) || request_has(parts[0], FIELD_FORCE))
        return true;
    unsigned tokens[LIMIT_NAMES_CHANGED];
    unsigned paid = 0;
    for (; paid < count; paid++)
        if ((tokens[paid] = price(parts, count, paid)) > 0 &&
            !pay(ledger, parts[paid], tokens[paid]))
            break;
    for (unsigned i = 0; paid < count && i < paid; i++) {
        const struct terms *terms = request_terms(parts[i]);
        if (tokens[i] > 0)
            limiter_refund(ledger->limiter, space_of(parts[i]), terms_client(terms),
                           terms->reserve_rate, tokens[i]);
    }
    return paid == count;
}

bool deal_can_go_on(const struct request *part)
{
    bool gives_up = part->step == STEP_CANCEL || part->step == STEP_RELEASE;
    return part->status == STATUS_OK || (part->status == STATUS_NO && gives_up);
}

// Without the old name a swap succeeds only if its result already stands (P3).
static bool swap_holds(struct request *const parts[2])
{
    struct request *old = parts[parts[0]->index];
    if (parts[!parts[0]->index]->effect == EFFECT_NONE)
        old->status = STATUS_OK;
    return old->status == STATUS_OK;
}

bool deal_conclude(struct ledger *ledger, struct request *lead)
{
    struct request *parts[LIMIT_NAMES_CHANGED];
    unsigned count = request_parts(lead, parts);
    bool any = false;
    for (unsigned i = 0; i < count; i++)
        any |= parts[i]->status == STATUS_OK;
    if (!any || (lead->op == OP_SWAP && count == 2 && !swap_holds(parts)) ||
        !keep_to_rate(ledger, parts, count))
        return false;
    if (wants_retry_record(lead))
        remember(ledger, parts, count);
    return true;
}

static enum verdict draft_all(struct ledger *ledger, struct request *lead, bool *agreed)
{
    struct request *parts[LIMIT_NAMES_CHANGED];
    for (unsigned i = 0, count = request_parts(lead, parts); i < count; i++) {
        if (ledger->draft.length > DRAFT_LIMIT)
            return VERDICT_UNDECIDED;
        if (!rules_decide(ledger, parts[i]))
            return VERDICT_COLD;
        if (!deal_can_go_on(parts[i]))
            return VERDICT_DONE;
    }
    *agreed = deal_conclude(ledger, lead);
    return VERDICT_DONE;
}

enum verdict deal_decide(struct ledger *ledger, struct request *lead)
{
    bool agreed = false;
    ledger_begin_draft(ledger, TEXT(""));
    enum verdict verdict = draft_all(ledger, lead, &agreed);
    struct text changes = ledger_end_draft(ledger);
    if (agreed)
        ledger_apply(ledger, changes);
    return verdict;
}
