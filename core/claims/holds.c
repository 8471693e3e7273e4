#include "core/claims/holds.h"

#include "core/claims/rules.h"
#include "core/memory.h"

#include <stdlib.h>

enum {
    HOLD_HEAD_SIZE = 4 * sizeof(uint64_t)
};

bool hold_admits(const struct hold *hold, const struct request *request)
{
    return request->phase == PHASE_HOLD && request_terms(request)->saga.id == hold->saga;
}

static struct text key_of(const struct hold *hold, char key[KEY_FACET_AT])
{
    key[0] = KEY_HOLD;
    return text_between(key, store_be64(key + KEY_HASH_AT, hold->hash.key));
}

static struct hold *add(struct holds *holds, struct hold fields)
{
    struct hold *hold = allocate(sizeof *hold);
    *hold = fields;
    hold->since_ms = holds->ledger->now_ms;
    index_add(&holds->index, &hold->hash);
    return hold;
}

static void set_draft(struct hold *hold, struct text draft)
{
    hold->draft = reallocate(hold->draft, draft.length);
    hold->length = draft.length;
    text_copy(hold->draft, draft);
}

static void store(struct ledger *ledger, const struct hold *hold)
{
    char key[KEY_FACET_AT];
    char value[HOLD_HEAD_SIZE + sizeof ledger->draft.bytes];
    char *end = store_le64(store_le64(store_le64(value, hold->saga), hold->lead_hash), hold->token);
    end = text_copy(store_le64(end, hold->parts), (struct text){hold->draft, hold->length});
    ledger->write(ledger, key_of(hold, key), text_between(value, end));
}

void holds_restore(struct holds *holds, struct text key, struct text value)
{
    struct hold *old = holds_find(holds, key_hash(key));
    if (old != NULL)
        holds_drop(holds, old);
    if (value.length == 0)
        return;
    const char *head = text_take(&value, HOLD_HEAD_SIZE).bytes;
    set_draft(add(holds, (struct hold){.hash.key = key_hash(key),
                                       .saga = load_le64(head),
                                       .lead_hash = load_le64(head + 8),
                                       .token = load_le64(head + 16),
                                       .parts = load_le32(head + 24),
                                       .stored = true}),
              value);
}

bool holds_take(struct holds *holds, struct request *part)
{
    struct ledger *ledger = holds->ledger;
    struct terms *terms = request_terms(part);
    struct hold *hold = holds_find(holds, part->hash);
    if (hold != NULL && hold->parts & 1U << part->index) {
        request_fail(part, STATUS_TRYAGAIN, "a step of this request was interrupted");
        return true;
    }
    if (hold != NULL && hold->length > DRAFT_LIMIT) {
        request_fail(part, STATUS_ERR, "too many of these names look alike; send fewer at once");
        return true;
    }
    ledger_begin_draft(ledger, hold == NULL ? TEXT("") : (struct text){hold->draft, hold->length});
    bool decided = rules_decide(ledger, part);
    struct text draft = ledger_end_draft(ledger);
    if (!decided || !deal_can_go_on(part))
        return decided;

    if (hold == NULL)
        hold = add(holds, (struct hold){.hash.key = part->hash,
                                        .saga = terms->saga.id,
                                        .lead_hash = terms->saga.peer,
                                        .token = random_next(&holds->courier->random),
                                        .stored = part->phase == PHASE_HOLD});
    hold->parts |= 1U << part->index;
    set_draft(hold, draft);
    if (hold->stored)
        store(ledger, hold);
    terms->saga.token = hold->token;
    return true;
}

void holds_drop(struct holds *holds, struct hold *hold)
{
    index_remove(&holds->index, &hold->hash);
    holds->wake(holds, hold->hash.key);
    free(hold->draft);
    free(hold);
}

void holds_drop_all(struct holds *holds, struct interval interval)
{
    struct walk walk = {0};
    for (struct hold *hold; (hold = index_walk(&holds->index, &walk)) != NULL;)
        if (interval_has(interval, hold->hash.key))
            holds_drop(holds, hold);
}

void holds_end(struct holds *holds, const struct request *message)
{
    struct ledger *ledger = holds->ledger;
    struct hold *hold = holds_find(holds, message->hash);
    if (hold == NULL || hold->token != request_terms(message)->saga.token)
        return; // a repeat
    if (message->phase == PHASE_COMMIT)
        ledger_apply(ledger, (struct text){hold->draft, hold->length});
    char key[KEY_FACET_AT];
    ledger->write(ledger, key_of(hold, key), TEXT(""));
    holds_drop(holds, hold);
}

static void ask(struct holds *holds, struct hold *hold)
{
    struct request *message = courier_new(holds->courier, PHASE_ASK, hold->lead_hash);
    request_terms(message)->saga.id = hold->saga;
    request_terms(message)->saga.token = hold->token;
    request_terms(message)->saga.peer = hold->hash.key;
    hold->asking = true;
    courier_send(holds->courier, message);
}

void holds_patrol(struct holds *holds)
{
    uint64_t now_ms = holds->ledger->now_ms;
    struct walk walk = {0};
    for (struct hold *hold; (hold = index_walk(&holds->index, &walk)) != NULL;) {
        if (hold->stored && !hold->asking && now_ms >= hold->since_ms + HOLD_ASK_MS)
            ask(holds, hold);
        if (hold_is_overdue(hold, now_ms))
            holds->wake(holds, hold->hash.key);
    }
}

void holds_hear(struct holds *holds, const struct request *answer_to_ask)
{
    const struct terms *terms = request_terms(answer_to_ask);
    struct hold *hold = holds_find(holds, terms->saga.peer);
    if (hold == NULL || hold->token != terms->saga.token)
        return;
    hold->asking = false;
    if (answer_to_ask->status != STATUS_OK)
        return;
    // A saga that was agreed is not over until this hold has been made good, so this one was not.
    struct request *undo = courier_new(holds->courier, PHASE_UNDO, hold->hash.key);
    request_terms(undo)->saga.token = hold->token;
    courier_send(holds->courier, undo);
}
