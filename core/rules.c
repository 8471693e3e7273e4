#include "core/rules.h"

#include "core/record.h"

static bool issue(struct ledger *ledger, struct request *request, uint64_t count)
{
    if (id_worker_issue(&ledger->ids, ledger->now_ms, count, &request->id))
        return true;
    request_fail(request, STATUS_ERR,
                 "the ID epoch has run out: no more IDs fit the time bits of this store's layout");
    return false;
}

static void replace(struct ledger *ledger, struct text key, const struct record *old,
                    const struct record *next)
{
    record_encode(next, ledger->write(ledger, key, record_size(next)));
    ledger->tally.names += next->state == NAME_CLAIMED;
    ledger->tally.names -= old->state == NAME_CLAIMED;
    ledger->tally.records += next->state != NAME_FREE;
    ledger->tally.records -= old->state != NAME_FREE;
}

static bool holds(const struct request *request, const struct record *record)
{
    return record->state != NAME_FREE && text_equal(record->owner, request_owner(request)) &&
           (!request_has(request, FIELD_ID) || request->id == record->id);
}

static void claim(struct ledger *ledger, struct request *request, const struct record *record)
{
    if (holds(request, record)) {
        request->id = record->id; // P3
    } else if (record->state != NAME_FREE) {
        request_refuse(request, REASON_CLAIMED);
    } else if (issue(ledger, request, 1)) {
        struct record next = {NAME_CLAIMED, request->id, request_owner(request),
                              request_spelling(request)};
        replace(ledger, request_key(request), record, &next);
    }
}

static void release(struct ledger *ledger, struct request *request, const struct record *record)
{
    if (holds(request, record))
        replace(ledger, request_key(request), record, &(struct record){.state = NAME_FREE});
    else
        request_refuse(request, REASON_NOT_HOLDER);
}

static void show(struct request *request, const struct record *record)
{
    if (record->state == NAME_FREE) {
        request_refuse(request, REASON_NOT_CLAIMED);
        return;
    }
    request->id = record->id;
    request->state = (uint8_t)record->state;
    request_set_holder(request, record->owner,
                       request->op == OP_LOOKUP ? record->spelling : TEXT(""));
}

bool rules_decide(struct ledger *ledger, struct request *request)
{
    struct text value;
    struct record record;
    if (!ledger->read(ledger, request_key(request), &value))
        return false;
    if (!record_decode(value, &record))
        request_fail(request, STATUS_UNAVAILABLE, "this name's record is damaged"); // P4
    else if (request->op == OP_CLAIM)
        claim(ledger, request, &record);
    else if (request->op == OP_RELEASE)
        release(ledger, request, &record);
    else if (request->op != OP_AVAILABLE)
        show(request, &record);
    else if (record.state != NAME_FREE)
        request_refuse(request, REASON_CLAIMED);
    return true;
}

void rules_issue_ids(struct ledger *ledger, struct request *request)
{
    if (request_has(request, FIELD_AFTER) &&
        !id_worker_raise(&ledger->ids, ledger->now_ms, request->id))
        request_fail(request, STATUS_ERR,
                     "the id after AFTER is over ten seconds ahead of this server's clock");
    else
        issue(ledger, request, request->count);
}
