#include "tests/sim/clients.h"

#include "core/memory.h"
#include "tests/sim/coverage.h"
#include "tests/sim/links.h"
#include "tests/sim/model.h"
#include "tests/sim/watch.h"

#include <stdio.h>
#include <stdlib.h>

#define LONG_MS (UINT64_C(20) * 86400 * 1000) // no run's clock gets so far

enum {
    GROUPS = 24,
    BUSY_GROUPS = 4,
    SAGA_GROUPS = 12, // calls for the others have one name
    OPEN_MOST = 6,    // calls in a group, so that the model's search stays short
    OWNERS = 3,
    CALLS = 500,
    ID_SLOTS = 4096,
};

static struct group {
    uint64_t hashes[GROUP_NAMES];
    unsigned open;
    unsigned key_count;
    const struct call *first_agreed[GROUP_KEYS + 1];
    struct history history;
} groups[GROUPS];

static struct {
    uint64_t moments;
    uint64_t pause_us;
    uint64_t last_ids[SHARDS_MOST]; // from NEXTID
    struct issue {
        uint64_t id;
        const void *use;
    } issues[ID_SLOTS];
} run;

static struct group *group_of(const struct call *call)
{
    return &groups[((const char *)call - (const char *)groups) / (ptrdiff_t)sizeof *groups];
}

static const char *describe(const struct call *call)
{
    static const char *const outcomes[] = {"sent", "told", "in doubt", "turned away"};
    static char line[512];
    const struct group *group = group_of(call);
    int length =
        sprintf(line, "group %td, call %td: %s by %c (to %c, key %u, ttl %ju) %s:", group - groups,
                call - group->history.calls, command_by_op(call->op)->name, call->owner, call->to,
                call->key, (uintmax_t)call->ttl_ms, outcomes[call->outcome]);
    for (const struct part *part = call->parts; part < call->parts + call->part_count; part++) {
        length += sprintf(line + length, " [%u %016jx]", part->name,
                          (uintmax_t)group->hashes[part->name]);
        if (call->outcome == OUTCOME_TOLD)
            length += sprintf(line + length, " %s %ju %c", part->agreed ? "yes" : "no",
                              (uintmax_t)part->id, part->holder != 0 ? part->holder : '-');
    }
    return line;
}

static void note_id(uint64_t id, const void *use)
{
    uint64_t slot = random_next(&(uint64_t){id});
    while (run.issues[slot % ID_SLOTS].id != 0 && run.issues[slot % ID_SLOTS].id != id)
        slot++;
    struct issue *issue = &run.issues[slot % ID_SLOTS];
    CHECK(issue->id == 0 || issue->use == use, "P5: %ju has been issued twice", (uintmax_t)id);
    *issue = (struct issue){id, use};
}

static void check_agreed(struct group *group, const struct call *call)
{
    const struct call *first = call->key == 0 ? NULL : group->first_agreed[call->key];
    if (first != NULL)
        reach("call", "repeated with its key");
    group->first_agreed[call->key] = call;
    for (unsigned i = 0; i < call->part_count; i++) {
        const struct part *part = &call->parts[i];
        if (part->id != 0)
            note_id(part->id, &group->hashes[part->name]);
        CHECK(first == NULL ||
                  (first->parts[i].id == part->id && first->parts[i].agreed == part->agreed),
              "P3: a repeat has another answer: %s", describe(call));
    }
}

static void check_excuse(const struct call *call, const struct request *request,
                         const struct node *by)
{
    CHECK(request->status == STATUS_TRYAGAIN || request->status == STATUS_UNAVAILABLE, "%s: %s",
          describe(call), request->message);
    bool may_wait = group_of(call) < groups + SAGA_GROUPS || watch_has_moved(request->hash);
    CHECK(call->part_count > 1 || by->write_failed_us != 0 || by->db.has_failed ||
              (request->status == STATUS_TRYAGAIN && may_wait),
          "P7: a sound shard has failed %s: %s", describe(call), request->message);
}

static void read_answer(struct call *call, const struct request *request, const struct node *by)
{
    struct part *part = &call->parts[request->index];
    part->agreed = request->status == STATUS_OK;
    part->id = request->id;
    if (part->agreed && call->op == OP_LOOKUP) {
        part->state = request->state;
        part->holder = request_owner(request).bytes[0];
    }
    if (request->status <= STATUS_NO)
        return;
    check_excuse(call, request, by);
    // Only a failed write can leave an error's effect in doubt.
    if (call->outcome != OUTCOME_UNKNOWN)
        call->outcome = request->status == STATUS_UNAVAILABLE && by->write_failed_us > call->sent_us
                            ? OUTCOME_UNKNOWN
                            : OUTCOME_NONE;
}

static void hear(void *context, struct request *lead, const struct node *by, bool arrived)
{
    struct call *call = context;
    struct group *group = group_of(call);
    group->open--;
    call->end = ++run.moments;
    if (by != NULL) // it is in the middle of its turn
        cluster.latest_ms = max_u64(cluster.latest_ms, by->shard->desk.ledger.now_ms);
    call->latest_ms = cluster.latest_ms;
    call->outcome = by != NULL ? OUTCOME_TOLD : arrived ? OUTCOME_UNKNOWN : OUTCOME_NONE;
    for (struct request *request = lead, *next; request != NULL; request = next) {
        next = request->next_reply;
        if (by != NULL)
            read_answer(call, request, by);
        free(request);
    }
    TRACE("%s", describe(call));
    bool agreed = call->outcome == OUTCOME_TOLD && call_is_agreed(call);
    reach("call", call->outcome == OUTCOME_UNKNOWN ? "in doubt"
                  : call->outcome == OUTCOME_NONE  ? "turned away"
                  : agreed                         ? "agreed"
                                                   : "refused");
    if (agreed)
        check_agreed(group, call);
}

// As net/compose.c would. Long spellings fill the tables and the cargo.
static struct request *compose(const struct call *call, unsigned index, bool is_deal)
{
    static const char padding[LIMIT_SPELLING];
    const struct group *group = group_of(call);
    const struct part *part = &call->parts[index];
    struct request *request =
        allocate(sizeof *request + KEY_MOST + RECORD_MOST + sizeof(struct terms));
    *request = (struct request){.hash = group->hashes[part->name],
                                .given = call->key != 0 ? FIELD_BIT(FIELD_KEY) : 0,
                                .op = (uint8_t)call->op,
                                .step = (uint8_t)part->step,
                                .index = (uint8_t)index};
    char *end = key_begin(request->bytes, 0, TEXT(""));
    store_be64(request->bytes + KEY_HASH_AT, request->hash);
    *end++ = (char)('a' + (group - groups));
    *end++ = (char)('0' + part->name);
    request->key_length = (uint16_t)(end - request->bytes);
    if (part->step == STEP_READ)
        return request;
    end = request_set_holder(request, (struct text){&call->owner, 1},
                             (struct text){padding, one_in(2) ? 0 : below(sizeof padding)});
    if (!is_deal && part->step == STEP_CLAIM)
        return request;
    request->terms_at = (uint16_t)round_up((size_t)(end - request->bytes), _Alignof(struct terms));
    struct terms *terms = request_terms(request);
    *terms = (struct terms){.ttl_ms = call->ttl_ms,
                            .longest_hold_ms = 2 * LONG_MS,
                            .key_life_ms = LONG_MS,
                            .key_length = 1,
                            .to_length = 1};
    terms->bytes[0] = (char)call->key;
    terms->bytes[1] = call->to;
    return request;
}

// Returns the lead, with the other parts after it by their hashes.
static struct request *compose_all(const struct call *call)
{
    bool is_deal = call->part_count > 1 || call->key != 0 || call->op == OP_RESERVE;
    struct request *lead = compose(call, 0, is_deal);
    for (unsigned i = 1; i < call->part_count; i++) {
        struct request *request = compose(call, i, is_deal);
        struct request **place = &lead;
        while (*place != NULL && (*place)->hash <= request->hash)
            place = &(*place)->next_reply;
        request->next_reply = *place;
        *place = request;
    }
    lead->span = is_deal ? (uint8_t)call->part_count : 0;
    return lead;
}

static void send_call(struct group *group, struct call wanted)
{
    struct call *call = &group->history.calls[group->history.count++];
    *call = wanted;
    call->outcome = OUTCOME_OPEN;
    call->start = ++run.moments;
    call->earliest_ms = earliest_ms();
    call->sent_us = world.now_us;
    group->open++;
    TRACE("%s", describe(call));
    struct request *lead = compose_all(call);
    struct node *node = &cluster.nodes[below(cluster.shard_count)];
    if (!one_in(8))
        node = &cluster.nodes[map_find(node->charter.map, lead->hash)->shard];
    links_call(lead, node, hear, call);
}

static struct call invent(struct group *group)
{
    static const enum op ops[] = {OP_CLAIM,    OP_CLAIM,    OP_RELEASE,  OP_RELEASE,  OP_LOOKUP,
                                  OP_LOOKUP,   OP_RESERVE,  OP_CONFIRM,  OP_CANCEL,   OP_AVAILABLE,
                                  OP_TRANSFER, OP_MCLAIM,   OP_MCLAIM,   OP_MRESERVE, OP_MCONFIRM,
                                  OP_MRELEASE, OP_MRELEASE, OP_MRELEASE, OP_SWAP};
    const struct command *command;
    do
        command = command_by_op(ops[below(COUNT_OF(ops))]);
    while (command->changes && command->most_names > 1 && group >= groups + SAGA_GROUPS);
    struct call call = {.op = command->op, .part_count = 1};
    call.owner = (char)('A' + (one_in(2) ? 0 : below(OWNERS)));
    call.to = (char)('A' + below(OWNERS));
    call.ttl_ms = one_in(4) ? LONG_MS : roughly(1, 400);
    if (command->changes && group->key_count < GROUP_KEYS && one_in(3))
        call.key = ++group->key_count;
    if (command->changes && command->most_names > 1)
        call.part_count = 2 + (call.op == OP_SWAP ? 0 : (unsigned)below(GROUP_NAMES - 1));
    unsigned first = (unsigned)below(GROUP_NAMES);
    for (unsigned i = 0; i < call.part_count; i++)
        call.parts[i] = (struct part){.name = (first + i) % GROUP_NAMES, .step = command->step};
    if (call.op == OP_SWAP)
        call.parts[0].step = STEP_RELEASE;
    return call;
}

static struct call repeat(const struct history *history)
{
    struct call call = history->calls[history->count - roughly(1, history->count)];
    for (struct part *part = call.parts; part < call.parts + call.part_count; part++)
        *part = (struct part){.name = part->name, .step = part->step};
    return call;
}

static void hear_ids(void *context, struct request *request, const struct node *by,
                     __attribute__((unused)) bool arrived)
{
    const uint64_t *before = context;
    if (by != NULL && request->status == STATUS_OK) {
        CHECK(request->id > *before, "P5: the IDs of shard %u have fallen", by->number);
        note_id(request->id, before);
        run.last_ids[by->number] = max_u64(run.last_ids[by->number], request->id);
    }
}

static void ask_for_id(void)
{
    size_t shard = below(cluster.shard_count);
    uint64_t *before = world_allocate(sizeof *before);
    *before = run.last_ids[shard];
    struct request *request = world_allocate(sizeof *request);
    *request = (struct request){.op = OP_NEXTID, .count = 1};
    links_call(request, &cluster.nodes[shard], hear_ids, before);
}

// Calls come in bursts, so that they meet.
static void act(void *subject)
{
    if (world.now_us >= world.calm_us)
        return;
    struct group *group = &groups[below(one_in(2) ? BUSY_GROUPS : GROUPS)];
    const struct history *history = &group->history;
    if (one_in(20))
        ask_for_id();
    else if (group->open < OPEN_MOST && history->count < HISTORY_MOST - GROUP_NAMES)
        send_call(group, history->count > 0 && one_in(5) ? repeat(history) : invent(group));
    world_schedule(one_in(4) ? below(8 * run.pause_us) : below(100),
                   (struct event){act, subject, NULL});
}

void clients_begin(void)
{
    memset(&run, 0, sizeof run);
    run.pause_us = world.calm_us / CALLS;
    for (struct group *group = groups; group < groups + GROUPS; group++) {
        memset(group, 0, offsetof(struct group, history.calls));
        for (size_t i = 0; i < GROUP_NAMES; i++)
            group->hashes[i] = i > 0 && one_in(10) ? group->hashes[i - 1] : below(UINT64_MAX);
    }
    act(NULL);
}

void clients_look_up_all(void)
{
    for (struct group *group = groups; group < groups + GROUPS; group++)
        for (unsigned name = 0; name < GROUP_NAMES; name++)
            send_call(group, (struct call){OP_LOOKUP, '-', '-', .part_count = 1,
                                           .parts = {{name, STEP_READ}}});
}

struct tally clients_check(void)
{
    struct tally tally = {0};
    for (const struct group *group = groups; group < groups + GROUPS; group++) {
        const struct call *call = model_refute(&group->history);
        CHECK(call == NULL, "P1-P6: no order of the calls explains %s", describe(call));
        const struct call *end = group->history.calls + group->history.count;
        for (call = end - GROUP_NAMES; call < end; call++) {
            CHECK(call->outcome == OUTCOME_TOLD, "P7: in the calm, %s", describe(call));
            tally.names += call->parts[0].state == NAME_CLAIMED;
            tally.reservations += call->parts[0].state == NAME_RESERVED;
        }
    }
    return tally;
}
