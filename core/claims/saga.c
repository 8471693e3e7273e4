#include "core/claims/saga.h"

#include "core/memory.h"

#include <stdlib.h>

enum {
    INTENT_KEY_SIZE = KEY_FACET_AT + sizeof(uint64_t),
    INTENT_HOLD_SIZE = 2 * sizeof(uint64_t),
};

static struct saga *add(struct sagas *sagas, uint64_t id, uint64_t lead_hash, enum saga_state state)
{
    struct saga *saga = allocate_zeroed(1, sizeof *saga);
    saga->id.key = id;
    saga->lead_hash = lead_hash;
    saga->state = state;
    index_add(&sagas->index, &saga->id);
    return saga;
}

static void forget(struct sagas *sagas, struct saga *saga)
{
    index_remove(&sagas->index, &saga->id);
    free(saga);
}

static void reply(struct saga *saga, struct list *list)
{
    if (saga->lead != NULL)
        list_push(list, &saga->lead->link);
    saga->lead = NULL;
}

static struct request *message_to(struct sagas *sagas, const struct saga *saga, enum phase phase,
                                  const struct saga_hold *hold)
{
    struct request *message = courier_new(sagas->holds->courier, phase, hold->hash);
    request_terms(message)->saga.id = saga->id.key;
    request_terms(message)->saga.token = hold->token;
    return message;
}

static void write_intent(struct sagas *sagas, const struct saga *saga, unsigned hold_count)
{
    char key[INTENT_KEY_SIZE] = {KEY_INTENT};
    store_be64(store_be64(key + KEY_HASH_AT, saga->lead_hash), saga->id.key);
    char value[LIMIT_NAMES_CHANGED * INTENT_HOLD_SIZE];
    char *end = value;
    for (unsigned i = 0; i < hold_count; i++)
        end = store_le64(store_le64(end, saga->holds[i].hash), saga->holds[i].token);
    struct ledger *ledger = sagas->holds->ledger;
    ledger->write(ledger, (struct text){key, sizeof key}, text_between(value, end));
}

void sagas_restore(struct sagas *sagas, struct text key, struct text value)
{
    uint64_t id = load_be64(key.bytes + KEY_FACET_AT);
    struct saga *saga = index_find(&sagas->index, id);
    if (saga != NULL && saga->lead == NULL && value.length == 0)
        forget(sagas, saga);
    if (saga != NULL || value.length == 0)
        return;
    saga = add(sagas, id, key_hash(key), SAGA_COMMITTING);
    while (value.length >= INTENT_HOLD_SIZE && saga->hold_count < LIMIT_NAMES_CHANGED) {
        const char *hold = text_take(&value, INTENT_HOLD_SIZE).bytes;
        saga->holds[saga->hold_count++] =
            (struct saga_hold){.hash = load_le64(hold), .token = load_le64(hold + 8)};
    }
}

// The lead's own hold lasts exactly as long as its saga is holding.
static void abandon(struct sagas *sagas, struct saga *saga)
{
    holds_drop(sagas->holds, holds_find(sagas->holds, saga->lead_hash));
    for (unsigned i = 0; i < saga->hold_count; i++)
        courier_send(sagas->holds->courier, message_to(sagas, saga, PHASE_UNDO, &saga->holds[i]));
    reply(saga, sagas->pending);
    forget(sagas, saga);
}

static void conclude(struct sagas *sagas, struct saga *saga)
{
    struct ledger *ledger = sagas->holds->ledger;
    struct hold *own = holds_find(sagas->holds, saga->lead_hash);
    ledger_begin_draft(ledger, (struct text){own->draft, own->length});
    bool agreed = deal_conclude(ledger, saga->lead);
    struct text changes = ledger_end_draft(ledger);
    if (!agreed) {
        abandon(sagas, saga);
        return;
    }
    ledger_apply(ledger, changes);
    write_intent(sagas, saga, saga->hold_count);
    holds_drop(sagas->holds, own);
    saga->state = SAGA_AGREED;
    list_push(sagas->pending, &message_to(sagas, saga, PHASE_SYNC, &(struct saga_hold){0})->link);
}

static void hold_next(struct sagas *sagas, struct saga *saga)
{
    struct courier *courier = sagas->holds->courier;
    struct request *message = courier_copy(courier, PHASE_HOLD, saga->parts[saga->parts_held]);
    request_terms(message)->saga.id = saga->id.key;
    request_terms(message)->saga.peer = saga->lead_hash;
    courier_send(courier, message);
}

enum verdict sagas_start(struct sagas *sagas, struct request *lead)
{
    uint64_t id = request_terms(lead)->saga.id = random_next(&sagas->holds->courier->random);
    if (!holds_take(sagas->holds, lead))
        return VERDICT_COLD;
    if (!deal_can_go_on(lead))
        return VERDICT_DONE;
    struct saga *saga = add(sagas, id, lead->hash, SAGA_HOLDING);
    saga->lead = lead;
    request_parts(lead, saga->parts);
    saga->parts_held = 1;
    hold_next(sagas, saga);
    return VERDICT_UNDER_WAY;
}

static void hear_hold(struct sagas *sagas, struct saga *saga, const struct request *message,
                      const char *hindrance)
{
    struct request *part = saga->parts[saga->parts_held++];
    part->status = message->status;
    part->reason = message->reason;
    part->effect = message->effect;
    part->id = message->id;
    part->message = message->message;
    bool passed = deal_can_go_on(part);
    // Parts with one hash are neighbours, and share a hold.
    if (passed && part->hash != saga->parts[saga->parts_held - 2]->hash)
        saga->holds[saga->hold_count++] =
            (struct saga_hold){.hash = part->hash, .token = request_terms(message)->saga.token};
    if (hindrance != NULL)
        request_fail(saga->lead, STATUS_TRYAGAIN, hindrance);
    if (!passed || hindrance != NULL)
        abandon(sagas, saga);
    else if (saga->parts_held < saga->lead->span)
        hold_next(sagas, saga);
    else
        conclude(sagas, saga);
}

static void send_commits(struct sagas *sagas, struct saga *saga)
{
    for (struct saga_hold *hold = saga->holds; hold < saga->holds + saga->hold_count; hold++) {
        if (hold->committing || hold->committed)
            continue;
        hold->committing = true;
        courier_send(sagas->holds->courier, message_to(sagas, saga, PHASE_COMMIT, hold));
    }
}

// The caller waits for one try at each hold, so that counts agree with its answer if all is well.
static void finish_if_done(struct sagas *sagas, struct saga *saga, const char *hindrance)
{
    bool all_committed = true;
    for (unsigned i = 0; i < saga->hold_count; i++) {
        if (saga->holds[i].committing)
            return;
        all_committed &= saga->holds[i].committed;
    }
    reply(saga, sagas->answered);
    if (!all_committed)
        return;
    // If its range has moved away, the intent went with it.
    enum standing_of_hash standing = handover_standing(sagas->handover, saga->lead_hash);
    if (saga->hold_count > 0 && standing != HASH_ELSEWHERE) {
        if (hindrance != NULL || standing == HASH_IN_TRANSIT) {
            saga->holds[0].committed = false; // so that the patrol comes back to it
            return;
        }
        write_intent(sagas, saga, 0);
    }
    forget(sagas, saga);
}

void sagas_hear(struct sagas *sagas, const struct request *message, const char *hindrance)
{
    struct saga *saga = index_find(&sagas->index, request_terms(message)->saga.id);
    if (saga == NULL)
        return;
    if (message->phase == PHASE_HOLD && saga->state == SAGA_HOLDING) {
        hear_hold(sagas, saga, message, hindrance);
    } else if (message->phase == PHASE_SYNC && saga->state == SAGA_AGREED &&
               message->status == STATUS_OK) {
        saga->state = SAGA_COMMITTING;
        send_commits(sagas, saga);
        finish_if_done(sagas, saga, hindrance);
    } else if (message->phase == PHASE_COMMIT) {
        for (struct saga_hold *hold = saga->holds; hold < saga->holds + saga->hold_count; hold++) {
            if (hold->token != request_terms(message)->saga.token)
                continue;
            hold->committing = false;
            hold->committed |= message->status == STATUS_OK;
        }
        finish_if_done(sagas, saga, hindrance);
    }
}

void sagas_answer(const struct sagas *sagas, struct request *ask)
{
    if (index_find(&sagas->index, request_terms(ask)->saga.id) != NULL)
        request_fail(ask, STATUS_TRYAGAIN, "the saga is under way");
}

void sagas_patrol(struct sagas *sagas)
{
    struct walk walk = {0};
    for (struct saga *saga; (saga = index_walk(&sagas->index, &walk)) != NULL;)
        if (saga->state == SAGA_COMMITTING)
            send_commits(sagas, saga);
}

void sagas_drop_all(struct sagas *sagas, const char *why)
{
    struct walk walk = {0};
    for (struct saga *saga; (saga = index_walk(&sagas->index, &walk)) != NULL;) {
        // Only an outcome that is known to be durable stands (P2).
        if (saga->lead != NULL && saga->state != SAGA_COMMITTING)
            request_fail(saga->lead, STATUS_UNAVAILABLE, why);
        reply(saga, sagas->answered);
        forget(sagas, saga);
    }
}

void sagas_withdraw(struct sagas *sagas, struct interval interval, struct list *requests)
{
    struct walk walk = {0};
    for (struct saga *saga; (saga = index_walk(&sagas->index, &walk)) != NULL;) {
        if (saga->state != SAGA_HOLDING || !interval_has(interval, saga->lead_hash))
            continue;
        list_push_front(requests, &saga->lead->link);
        saga->lead = NULL;
        abandon(sagas, saga);
    }
}
