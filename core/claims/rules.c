#include "core/claims/rules.h"

#include "core/claims/group.h"
#include "core/claims/record.h"
#include "core/hash.h"

static const char damaged[] = "this name's record is damaged";

// A request's name, as it stands now.
struct subject {
    struct ledger *ledger;
    struct request *request;
    struct record record; // with whatever has run out treated as ended
    enum prior prior;
    struct text prior_owner;
    struct text prior_client;
    struct group *group; // NULL without the look-alike guard
};

static bool issue(struct ledger *ledger, struct request *request, uint64_t count)
{
    if (id_worker_issue(&ledger->ids, ledger->now_ms, count, &request->id))
        return true;
    request_fail(request, STATUS_ERR,
                 "the ID epoch has run out: no more IDs fit the time bits of this store's layout");
    return false;
}

// Leaves the name to its last holder until `until_ms`, if that is still to come.
static void vacate(struct ledger *ledger, struct record *record, uint64_t until_ms)
{
    if (until_ms == 0 || ledger_has_passed(ledger, until_ms)) {
        *record = RECORD_FREE;
        return;
    }
    *record = (struct record){.state = NAME_COOLING,
                              .deadline_ms = until_ms,
                              .owner = record->owner,
                              .client = TEXT(""),
                              .spelling = TEXT("")};
}

static void store(struct subject *subject)
{
    struct record *record = &subject->record;
    record->guarded = subject->group != NULL;
    if (record->state == NAME_CLAIMED)
        record->deadline_ms = record->cool_until_ms = 0;
    char value[RECORD_MOST];
    ledger_change(subject->ledger,
                  &(struct change){request_key(subject->request), record_encode(record, value),
                                   subject->prior, subject->prior_client});
    if (record->guarded)
        group_write(subject->ledger, subject->group, record->owner,
                    max_u64(record->deadline_ms, record->cool_until_ms));
    subject->request->effect = EFFECT_CHANGED;
}

static bool is_held(const struct record *record)
{
    return record->state == NAME_CLAIMED || record->state == NAME_RESERVED;
}

static bool is_holder(const struct subject *subject)
{
    const struct request *request = subject->request;
    const struct record *record = &subject->record;
    return is_held(record) && text_equal(record->owner, request_owner(request)) &&
           (!request_has(request, FIELD_ID) || request->id == record->id);
}

// Each of these checks refuses the request if it fails.

static bool check_holder(struct subject *subject)
{
    if (!is_holder(subject))
        request_refuse(subject->request, REASON_NOT_HOLDER);
    return subject->request->status == STATUS_OK;
}

static bool check_likeness(struct subject *subject, struct likeness likeness, struct text owner)
{
    if (!request_has(subject->request, FIELD_FORCE) &&
        group_refuses(subject->group, likeness, owner)) {
        request_refuse(subject->request, REASON_LOOK_ALIKE);
        return false;
    }
    group_enter(subject->group, likeness);
    return true;
}

static bool check_spelling(struct subject *subject)
{
    const struct request *request = subject->request;
    return subject->group == NULL ||
           check_likeness(subject, request_terms(request)->likeness, request_owner(request));
}

static bool check_free(struct subject *subject)
{
    struct request *request = subject->request;
    const struct record *record = &subject->record;
    if (is_held(record)) // P1
        request_refuse(request, record->state == NAME_CLAIMED ? REASON_CLAIMED : REASON_RESERVED);
    else if (request->barred)
        request->status = STATUS_BADNAME;
    else if (record->state == NAME_COOLING && !text_equal(record->owner, request_owner(request)) &&
             !request_has(request, FIELD_FORCE))
        request_refuse(request, REASON_COOLING);
    else
        return check_spelling(subject);
    return false;
}

static void set_holder(struct subject *subject, enum name_state state)
{
    const struct request *request = subject->request;
    subject->record = (struct record){.state = state,
                                      .id = request->id,
                                      .owner = request_owner(request),
                                      .client = TEXT(""),
                                      .spelling = request_spelling(request)};
}

static bool grant(struct subject *subject, enum name_state state)
{
    if (!issue(subject->ledger, subject->request, 1))
        return false;
    set_holder(subject, state);
    return true;
}

static void confirm(struct subject *subject)
{
    subject->request->id = subject->record.id; // P3
    if (subject->record.state == NAME_RESERVED) {
        subject->record.state = NAME_CLAIMED;
        store(subject);
    }
}

static void claim(struct subject *subject)
{
    if (is_holder(subject))
        confirm(subject);
    else if (check_free(subject) && grant(subject, NAME_CLAIMED))
        store(subject);
}

static void prolong(struct subject *subject, const struct terms *terms)
{
    struct request *request = subject->request;
    struct record *record = &subject->record;
    request->id = record->id; // P3
    uint64_t deadline_ms = subject->ledger->now_ms + terms->ttl_ms;
    if (!request_has(request, FIELD_FORCE))
        deadline_ms = min_u64(deadline_ms, record->since_ms + terms->longest_hold_ms);
    bool later = record->state == NAME_RESERVED && deadline_ms > record->deadline_ms;
    bool newly_keyed = request_has(request, FIELD_KEY) && !record->keyed;
    if (later)
        record->deadline_ms = deadline_ms;
    record->keyed |= newly_keyed;
    if (later || newly_keyed)
        store(subject);
}

static void reserve(struct subject *subject)
{
    struct request *request = subject->request;
    struct record *record = &subject->record;
    const struct terms *terms = request_terms(request);
    if (is_holder(subject)) {
        prolong(subject, terms);
        return;
    }
    if (terms->ttl_ms > terms->longest_hold_ms && !request_has(request, FIELD_FORCE)) {
        request_fail(request, STATUS_ERR, "the ttl is over the namespace's longest-hold");
        return;
    }
    uint64_t cool_until_ms =
        text_equal(record->owner, request_owner(request)) ? record->deadline_ms : 0;
    if (!check_free(subject) || !grant(subject, NAME_RESERVED))
        return;
    record->keyed = request_has(request, FIELD_KEY);
    record->since_ms = subject->ledger->now_ms;
    record->deadline_ms = record->since_ms + terms->ttl_ms;
    record->cool_until_ms = cool_until_ms;
    record->client = terms_client(terms);
    store(subject);
    request->effect = EFFECT_RESERVED;
}

static struct text fate_key(char key[KEY_MOST], const struct request *request, uint64_t id)
{
    char qualifier[sizeof id];
    store_be64(qualifier, id);
    return key_qualify(key, request_key(request), FACET_FATE, (struct text){qualifier, sizeof id});
}

// Before its id leaves the record, so that a keyed repeat can still tell that it was confirmed.
static void note_fate(struct subject *subject)
{
    struct record *record = &subject->record;
    if (record->keyed && record->state == NAME_CLAIMED) {
        char key[KEY_MOST];
        char value[FORM_TIMED_SIZE];
        value_put_deadline(value,
                           subject->ledger->now_ms + request_terms(subject->request)->key_life_ms);
        ledger_change(subject->ledger, &(struct change){fate_key(key, subject->request, record->id),
                                                        {value, sizeof value},
                                                        PRIOR_NONE,
                                                        TEXT("")});
    }
    record->keyed = false;
}

static bool recall(struct subject *subject)
{
    struct request *request = subject->request;
    if (is_held(&subject->record) && subject->record.id == request->id)
        return true;
    char key[KEY_MOST];
    struct text fate;
    if (!ledger_read(subject->ledger, fate_key(key, request, request->id), &fate))
        return false;
    if (fate.length == 0)
        request_refuse(request, REASON_NOT_HOLDER);
    return true;
}

static void give_up(struct subject *subject)
{
    struct request *request = subject->request;
    struct record *record = &subject->record;
    if (request->step == STEP_CANCEL && record->state == NAME_CLAIMED)
        request_refuse(request, REASON_NOT_HOLDER);
    if (!check_holder(subject))
        return;
    uint64_t until_ms = record->cool_until_ms;
    if (record->state == NAME_CLAIMED && request_terms(request)->cool_down_ms > 0)
        until_ms = subject->ledger->now_ms + request_terms(request)->cool_down_ms;
    note_fate(subject);
    vacate(subject->ledger, record, request_has(request, FIELD_FORCE) ? 0 : until_ms);
    store(subject);
}

static void transfer(struct subject *subject)
{
    struct request *request = subject->request;
    struct record *record = &subject->record;
    struct text to = terms_to(request_terms(request));
    if (is_held(record) && text_equal(record->owner, to)) {
        request->id = record->id; // P3
        return;
    }
    if (!check_holder(subject))
        return;
    const struct group *group = subject->group;
    if (group != NULL && group->has_own && !check_likeness(subject, group->own.likeness, to))
        return;
    if (!issue(subject->ledger, request, 1))
        return;
    note_fate(subject);
    record->id = request->id;
    record->owner = to;
    store(subject);
}

static void respell(struct subject *subject)
{
    struct request *request = subject->request;
    if (!check_holder(subject))
        return;
    request->id = subject->record.id;
    if (!text_equal(subject->record.spelling, request_spelling(request)) &&
        check_spelling(subject)) {
        subject->record.spelling = request_spelling(request);
        store(subject);
    }
}

// P1 still holds: the name has one holder before, and one after.
static void impose(struct subject *subject)
{
    if (is_holder(subject)) {
        confirm(subject);
        return;
    }
    note_fate(subject);
    if (check_spelling(subject) && grant(subject, NAME_CLAIMED))
        store(subject);
}

static void erase(struct subject *subject)
{
    // A record that has run out names its owner until it is swept.
    bool is_stored = subject->prior != PRIOR_NONE &&
                     text_equal(subject->prior_owner, request_owner(subject->request));
    if (!is_stored) {
        request_refuse(subject->request, REASON_NOT_HOLDER);
        return;
    }
    note_fate(subject);
    subject->record = RECORD_FREE;
    store(subject);
}

// False if the request has failed.
static bool adopt_id(struct ledger *ledger, struct request *request)
{
    bool is_dry = request_has(request, FIELD_DRYRUN);
    if (!request_has(request, FIELD_ID))
        return is_dry || issue(ledger, request, 1);
    struct id_worker copy = ledger->ids;
    if (request->id != 0 &&
        id_worker_raise(is_dry ? &copy : &ledger->ids, ledger->now_ms, request->id))
        return true;
    request_fail(request, STATUS_ERR,
                 "the id is 0, or is over ten seconds ahead of this server's clock");
    return false;
}

static void import(struct subject *subject)
{
    struct ledger *ledger = subject->ledger;
    struct request *request = subject->request;
    struct record *record = &subject->record;
    uint64_t until_ms = request_terms(request)->ttl_ms;
    bool is_own = is_held(record) && text_equal(record->owner, request_owner(request));
    if (is_own && (record->state == NAME_CLAIMED || until_ms != 0))
        return; // P3
    if (ledger_has_passed(ledger, until_ms) || until_ms > ledger->now_ms + LIMIT_DURATION_MS) {
        request_fail(request, STATUS_ERR,
                     "the reservation has run out, or runs for over ten years");
        return;
    }
    if (!is_own && !(check_free(subject) && adopt_id(ledger, request)))
        return;
    request->effect = EFFECT_CHANGED;
    if (request_has(request, FIELD_DRYRUN))
        return;
    if (is_own) {
        confirm(subject);
    } else {
        set_holder(subject, until_ms == 0 ? NAME_CLAIMED : NAME_RESERVED);
        record->since_ms = ledger->now_ms;
        record->deadline_ms = until_ms;
        store(subject);
    }
}

static void show(struct subject *subject)
{
    struct request *request = subject->request;
    const struct record *record = &subject->record;
    if (request->op == OP_AVAILABLE) {
        (void)check_free(subject);
    } else if (request->op == OP_LOOKUP ? is_held(record) : record->state == NAME_CLAIMED) {
        request->id = record->id;
        request->state = (uint8_t)record->state;
        request->expires_at_ms = record->deadline_ms;
        request_set_holder(request, record->owner,
                           request->op == OP_LOOKUP ? record->spelling : TEXT(""));
    } else {
        request_refuse(request, REASON_NOT_CLAIMED);
    }
}

// A mark remembers which suffix of a stem an owner was given. Its number comes back as the id.
static bool mark_suffix(struct ledger *ledger, struct request *request)
{
    const struct suffix *suffix = &request_terms(request)->suffix;
    char qualifier[1 + LIMIT_OWNER] = {(char)suffix->digits};
    char bytes[KEY_MOST];
    struct text key =
        key_qualify(bytes, request_key(request), FACET_SUFFIX,
                    text_between(qualifier, text_copy(qualifier + 1, request_owner(request))));
    char value[1 + sizeof(uint32_t)] = {0};
    struct text stored;
    if (!ledger_read(ledger, key, &stored))
        return false;
    uint32_t marked = stored.length == sizeof value ? load_le32(stored.bytes + 1) + 1 : 0;
    request->id = suffix->candidate;
    if (marked != suffix->marked) {
        request->id = marked - 1;
        request_refuse(request, REASON_MARKED);
    } else if (marked != suffix->candidate + 1) {
        store_le32(value + 1, suffix->candidate);
        ledger_change(ledger, &(struct change){key,
                                               {value, sizeof value},
                                               marked > 0 ? PRIOR_OTHER : PRIOR_NONE,
                                               TEXT("")});
    }
    return true;
}

// False if something is not in memory. A damaged record fails the request.
static bool load(struct subject *subject, struct text value, struct group *group)
{
    struct request *request = subject->request;
    struct record *record = &subject->record;
    if (!record_decode(value, record)) {
        request_fail(request, STATUS_UNAVAILABLE, damaged); // P4
        return true;
    }
    bool is_lookup = request->op == OP_OWNER || request->op == OP_LOOKUP;
    if (request->terms_at != 0 ? request_terms(request)->guarded : record->guarded && !is_lookup) {
        subject->group = group;
        if (!group_read(subject->ledger, request_key(request), group))
            return false;
    }
    static const enum prior priors[] = {[NAME_FREE] = PRIOR_NONE,
                                        [NAME_CLAIMED] = PRIOR_CLAIM,
                                        [NAME_RESERVED] = PRIOR_RESERVATION,
                                        [NAME_COOLING] = PRIOR_OTHER};
    subject->prior = priors[record->state];
    subject->prior_owner = record->owner;
    subject->prior_client = record->client;
    if (ledger_has_passed(subject->ledger, record->deadline_ms)) {
        if (record->state == NAME_RESERVED)
            subject->prior = PRIOR_LAPSED_RESERVATION;
        vacate(subject->ledger, record, record->cool_until_ms);
    }
    return true;
}

// P4: a name that is not here may be in the records that are still to be imported.
static bool is_closed(const struct ledger *ledger, const struct request *request)
{
    enum step step = request->step;
    return ledger->closed != NULL &&
           closure_has(ledger->closed, key_namespace(request_key(request))) &&
           step != STEP_IMPORT && step != STEP_IMPOSE && step != STEP_ERASE;
}

bool rules_decide(struct ledger *ledger, struct request *request)
{
    request->status = STATUS_OK;
    request->effect = EFFECT_NONE;
    if (request->step == STEP_MARK_SUFFIX)
        return mark_suffix(ledger, request);
    struct subject subject = {.ledger = ledger, .request = request};
    struct text value;
    struct group group;
    if (!ledger_read(ledger, request_key(request), &value) || !load(&subject, value, &group))
        return false;
    if (request->status == STATUS_OK && !is_held(&subject.record) && is_closed(ledger, request))
        request_fail(request, STATUS_TRYAGAIN,
                     "the namespace is closed, for an import or after a restore, and this name is "
                     "not known yet");
    if (request->status != STATUS_OK)
        return true;
    switch ((enum step)request->step) {
    case STEP_CLAIM:
        claim(&subject);
        break;
    case STEP_RESERVE:
        reserve(&subject);
        break;
    case STEP_CONFIRM:
        if (check_holder(&subject))
            confirm(&subject);
        break;
    case STEP_CANCEL:
    case STEP_RELEASE:
        give_up(&subject);
        break;
    case STEP_TRANSFER:
        transfer(&subject);
        break;
    case STEP_RESPELL:
        respell(&subject);
        break;
    case STEP_IMPOSE:
        impose(&subject);
        break;
    case STEP_IMPORT:
        import(&subject);
        break;
    case STEP_ERASE:
        erase(&subject);
        break;
    case STEP_RECALL:
        return recall(&subject);
    default:
        show(&subject);
    }
    return true;
}

bool rules_sweep(struct ledger *ledger, struct request *request)
{
    struct text key = request_key(request);
    struct text value;
    if (!ledger_read(ledger, key, &value))
        return false;
    if (!ledger_has_passed(ledger, value_deadline(value)))
        return true;
    if (key.bytes[KEY_FACET_AT] != FACET_HOLDER) {
        ledger_change(ledger, &(struct change){key, TEXT(""), PRIOR_OTHER, TEXT("")});
        return true;
    }
    struct subject subject = {.ledger = ledger, .request = request};
    struct group group;
    if (!load(&subject, value, &group))
        return false;
    if (request->status == STATUS_OK)
        store(&subject);
    return true;
}

bool rules_inspect(struct ledger *ledger, struct request *request)
{
    struct text value;
    struct record record;
    if (!ledger_read(ledger, request_key(request), &value))
        return false;
    if (!record_decode(value, &record)) {
        request_fail(request, STATUS_UNAVAILABLE, damaged);
        return true;
    }
    request->id = record.id;
    request->state = (uint8_t)record.state;
    request_set_holder(request, record.owner, TEXT(""));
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
