// The search is Wing and Gong's, and does not go twice through one state with one set of calls
// done.
#include "tests/sim/model.h"

#include "core/hash.h"
#include "tests/sim/world.h"

enum {
    VISITS = 1 << 16
};

// All members are words, so that a state can be hashed.
struct holding {
    uint64_t state;
    uint64_t owner;
    uint64_t id; // 0 until an answer shows it
    uint64_t earlier_id;
    uint64_t key; // of the call that granted it
    uint64_t lasts_until_ms;
    uint64_t ends_by_ms;
};

struct state {
    struct holding names[GROUP_NAMES];
    uint64_t keys_used;
    uint64_t done[HISTORY_MOST / 64];
};

struct search {
    const struct history *history;
    const struct call *obstacle;
    uint64_t keys_from[HISTORY_MOST + 1]; // of the calls from each on
    uint64_t salt;                        // so that the visits of other searches match nothing
};

bool call_is_agreed(const struct call *call)
{
    bool any = false;
    for (const struct part *part = call->parts; part < call->parts + call->part_count; part++) {
        if (!part->agreed && (!step_gives_up(part->step) || call->op == OP_SWAP))
            return false;
        any |= part->agreed;
    }
    return any;
}

static uint64_t key_bit(uint64_t key)
{
    return key == 0 ? 0 : UINT64_C(1) << (key - 1);
}

static void set_holder(struct holding *name, enum name_state state, char owner, unsigned key)
{
    *name = (struct holding){.state = state,
                             .owner = (uint64_t)owner,
                             .earlier_id = max_u64(name->id, name->earlier_id),
                             .key = key};
}

// P3, and a later holder has a greater id (P5).
static bool shows_id(struct holding *name, uint64_t id)
{
    if (name->id == 0 && id > name->earlier_id)
        name->id = id;
    return name->id == id && id != 0;
}

static bool transfer(struct holding *name, const struct call *call)
{
    if (name->owner == (uint64_t)call->owner && call->owner != call->to) {
        name->earlier_id = max_u64(name->id, name->earlier_id);
        name->id = name->key = 0;
        name->owner = (uint64_t)call->to;
    }
    return name->owner == (uint64_t)call->to;
}

// False if it is refused.
static bool take_step(struct holding *name, const struct call *call, enum step step)
{
    if (step == STEP_READ)
        return (name->state == NAME_FREE) == (call->op == OP_AVAILABLE);
    if (step == STEP_TRANSFER)
        return transfer(name, call);
    if (name->state == NAME_FREE && (step == STEP_CLAIM || step == STEP_RESERVE))
        set_holder(name, NAME_RESERVED, call->owner, call->key);
    if (name->owner != (uint64_t)call->owner ||
        (step == STEP_CANCEL && name->state == NAME_CLAIMED))
        return false;
    if (step_gives_up(step)) {
        set_holder(name, NAME_FREE, 0, 0);
    } else if (step == STEP_RESERVE) {
        name->lasts_until_ms = max_u64(name->lasts_until_ms, call->earliest_ms + call->ttl_ms);
        name->ends_by_ms = max_u64(name->ends_by_ms, call->latest_ms + call->ttl_ms);
    } else {
        name->state = NAME_CLAIMED;
        name->lasts_until_ms = name->ends_by_ms = 0;
    }
    return true;
}

static bool shows(struct holding *name, const struct call *call, const struct part *part)
{
    if (step_gives_up(part->step) || call->op == OP_AVAILABLE)
        return true;
    return shows_id(name, part->id) &&
           (call->op != OP_LOOKUP ||
            (name->state == part->state && name->owner == (uint64_t)part->holder));
}

// A repeat changes nothing. That it tells the first ids is checked as it is answered.
static bool recalls(const struct state *state, const struct call *call)
{
    if (call->outcome != OUTCOME_TOLD || call_is_agreed(call))
        return true;
    bool may_have_ended = false;
    for (const struct part *part = call->parts; part < call->parts + call->part_count; part++)
        may_have_ended |= !part->agreed && state->names[part->name].key != call->key;
    return call->parts[0].step == STEP_RESERVE && may_have_ended;
}

// Makes the call, all or nothing (P6). False if its answer would have been another.
static bool apply(struct state *state, const struct call *call)
{
    if (state->keys_used & key_bit(call->key))
        return recalls(state, call);
    struct state next = *state;
    struct call expected = *call;
    for (struct part *part = expected.parts; part < expected.parts + call->part_count; part++)
        part->agreed = take_step(&next.names[part->name], call, part->step);
    if (call->op == OP_SWAP) { // its result may stand already
        const struct holding *wanted = &state->names[call->parts[1].name];
        expected.parts[0].agreed |=
            wanted->state == NAME_CLAIMED && wanted->owner == (uint64_t)call->owner;
    }
    bool agreed = call_is_agreed(&expected);
    if (call->outcome == OUTCOME_TOLD && agreed != call_is_agreed(call))
        return false;
    for (unsigned i = 0; agreed && call->outcome == OUTCOME_TOLD && i < call->part_count; i++) {
        const struct part *part = &call->parts[i];
        if (part->agreed != expected.parts[i].agreed || !shows(&next.names[part->name], call, part))
            return false;
    }
    next.keys_used |= key_bit(call->key);
    if (agreed)
        *state = next;
    return true;
}

// A hold suspends a name's expiry, and a call that is answered without that name does not wait for
// it.
static bool looks_at(const struct state *state, const struct call *call, const struct part *part)
{
    if (state->keys_used & key_bit(call->key))
        return false;
    return call->outcome != OUTCOME_TOLD || call_is_agreed(call) || !part->agreed;
}

// Ends the reservations of the parts in `lapsing`. False if the clocks rule that choice out.
static bool lapse(struct state *state, const struct call *call, unsigned lapsing)
{
    for (unsigned i = 0; i < call->part_count; i++) {
        struct holding *name = &state->names[call->parts[i].name];
        bool reserved = name->state == NAME_RESERVED;
        if (!(lapsing >> i & 1)) {
            if (reserved && call->earliest_ms >= name->ends_by_ms &&
                looks_at(state, call, &call->parts[i]))
                return false;
        } else if (reserved && call->latest_ms >= name->lasts_until_ms) {
            set_holder(name, NAME_FREE, 0, 0);
        } else {
            return false;
        }
    }
    return true;
}

static bool is_done(const struct search *search, const struct state *state, size_t index)
{
    return state->done[index / 64] >> index % 64 & 1 ||
           search->history->calls[index].outcome == OUTCOME_NONE;
}

// States that differ only in keys which no call is left to use are one state.
static void forget_spent_keys(const struct search *search, struct state *state, size_t first)
{
    state->keys_used &= search->keys_from[first];
    for (struct holding *name = state->names; name < state->names + GROUP_NAMES; name++)
        if (!(key_bit(name->key) & state->keys_used))
            name->key = 0;
}

static bool is_first_visit(const struct search *search, const struct state *state)
{
    static uint64_t visits[VISITS];
    uint64_t digest = hash_bytes(state, sizeof *state, search->salt);
    bool first = visits[digest % VISITS] != digest;
    visits[digest % VISITS] = digest;
    return first;
}

// NOLINTBEGIN(misc-no-recursion): as deep as a history is long.
static bool explain(struct search *search, const struct state *state, size_t first);

static bool explain_after(struct search *search, const struct state *state, size_t first,
                          size_t index)
{
    const struct call *call = &search->history->calls[index];
    struct state skipped = *state;
    skipped.done[index / 64] |= UINT64_C(1) << index % 64;
    for (unsigned lapsing = 0; lapsing < 1U << call->part_count; lapsing++) {
        struct state next = skipped;
        if (lapse(&next, call, lapsing) && apply(&next, call) && explain(search, &next, first))
            return true;
    }
    return call->outcome == OUTCOME_UNKNOWN && explain(search, &skipped, first);
}

// Whether the calls that are left, all from `first` on, can follow this state.
static bool explain(struct search *search, const struct state *state, size_t first)
{
    const struct history *history = search->history;
    while (first < history->count && is_done(search, state, first))
        first++;
    if (first == history->count)
        return true;
    struct state essence = *state;
    forget_spent_keys(search, &essence, first);
    if (!is_first_visit(search, &essence))
        return false;
    const struct call *urgent = &history->calls[first];
    size_t end = first;
    for (; end < history->count && history->calls[end].start < urgent->end; end++)
        if (!is_done(search, state, end) && history->calls[end].end < urgent->end)
            urgent = &history->calls[end];
    if (search->obstacle == NULL || urgent->end > search->obstacle->end)
        search->obstacle = urgent;
    for (size_t index = first; index < end; index++)
        if (!is_done(search, state, index) && explain_after(search, state, first, index))
            return true;
    return false;
}
// NOLINTEND(misc-no-recursion)

const struct call *model_refute(const struct history *history)
{
    static uint64_t searches;
    struct search search = {.history = history, .salt = random_next(&searches)};
    for (size_t i = history->count; i-- > 0;)
        search.keys_from[i] =
            search.keys_from[i + 1] |
            (history->calls[i].outcome == OUTCOME_NONE ? 0 : key_bit(history->calls[i].key));
    return explain(&search, &(struct state){0}, 0) ? NULL : search.obstacle;
}
