#include "net/client/repeat.h"

#include "net/codec/frame.h"

static void add_name(struct footprint *footprint, struct sketch name)
{
    struct sketch *last = &footprint->names[FOOTPRINT_SKETCHES - 1];
    if (footprint->name_count < FOOTPRINT_SKETCHES)
        footprint->names[footprint->name_count++] = name;
    else
        *last = sketch_merge(*last, name);
}

struct footprint repeat_footprint(const struct command *command, struct text frame)
{
    struct footprint footprint = {.command = command, .only_asks = command->op == OP_BALANCER};
    struct text fields = {frame.bytes + FRAME_HEAD_SIZE, frame.length - FRAME_HEAD_SIZE};
    for (struct item field; frame_take(&fields, &field);) {
        if (field.kind == FIELD_NAME)
            add_name(&footprint, sketch_of(field.body));
        for (size_t i = 0; field.kind == FIELD_OWNER && i < field.body.length; i++)
            footprint.owner_hash =
                sketch_hash_in(footprint.owner_hash, (unsigned char)field.body.bytes[i]);
        footprint.pinned |= field.kind == FIELD_ID;
        footprint.keyed |= field.kind == FIELD_KEY;
        if (field.kind == FIELD_DRYRUN || field.kind == FIELD_MODE)
            footprint.only_asks = field.kind == FIELD_DRYRUN;
    }
    return footprint;
}

// SWAP's step is that of its new name.
static bool only_takes(const struct command *command)
{
    enum step step = command->step;
    return command->op != OP_SWAP && (step == STEP_CLAIM || step == STEP_RESERVE ||
                                      step == STEP_CONFIRM || step == STEP_IMPORT);
}

static bool only_frees(const struct command *command)
{
    return command->step == STEP_CANCEL || command->step == STEP_RELEASE;
}

// A second one adds nothing to the first, whatever has come between.
static bool is_harmless(const struct command *command)
{
    return !repeat_has_effect(command) || only_takes(command) || command->op == OP_NSCREATE ||
           command->op == OP_AUDIT || command->op == OP_PURGE;
}

const char *repeat_risk(const struct footprint *request)
{
    const struct command *command = request->command;
    if (is_harmless(command) || request->only_asks || request->keyed || request->pinned)
        return NULL;
    if (command->route != ROUTE_BY_NAME)
        return "not retried, since it could act twice or undo a newer change";
    if (command->options & FIELD_BIT(FIELD_ID))
        return "not retried, since without an id or a key it could give up a newer holding";
    return "not retried, since without a key it could give up a newer holding";
}

bool repeat_answer_stands(const struct footprint *request, enum status status)
{
    switch (status) {
    case STATUS_OK:
    case STATUS_BADNAME: // every attempt met these, and policy spares a holder's retry
    case STATUS_NONAMESPACE:
    case STATUS_KEYREUSED:
        return true;
    case STATUS_NO:
    case STATUS_RATELIMIT:
        // A key would have recalled a success. CLAIM's or IMPORT's no says only who has the name.
        return request->keyed || request->command->op == OP_CLAIM ||
               request->command->op == OP_IMPORT || !repeat_has_effect(request->command);
    default:
        return !repeat_has_effect(request->command);
    }
}

// One that both frees and takes can clear the way for an earlier one that was refused.
bool repeat_can_rerun(const struct command *command)
{
    return is_harmless(command) || only_frees(command);
}

static bool may_share_a_name(const struct footprint *a, const struct footprint *b)
{
    for (unsigned i = 0; i < a->name_count; i++)
        for (unsigned j = 0; j < b->name_count; j++)
            if (sketch_may_match(a->names[i], b->names[j]))
                return true;
    return false;
}

bool repeat_order_matters(const struct footprint *a, const struct footprint *b)
{
    if (!repeat_has_effect(a->command) && !repeat_has_effect(b->command))
        return false;
    if (a->command->route == ROUTE_STEWARD && b->command->route == ROUTE_STEWARD)
        return true; // a range may hold any name
    if (a->command->most_names == 0 && b->command->most_names == 0)
        return a->command->route == b->command->route;
    if (a->command == b->command && a->command->op == OP_CLAIM && a->owner_hash == b->owner_hash)
        return false;
    return may_share_a_name(a, b);
}
