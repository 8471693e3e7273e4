#include "tests/unit/model.h"

#include "tests/unit/unit.h"

static bool may_hold(const struct belief *belief, unsigned owner)
{
    return belief->holders & 1U << owner;
}

static void doubt(struct belief *belief, enum op op, unsigned owner)
{
    if (op == OP_CLAIM && !belief->surely_held) {
        belief->holders |= 1U << owner;
        belief->unheard |= 1U << owner;
    } else if (op == OP_RELEASE && may_hold(belief, owner)) {
        belief->surely_held = false;
    }
}

static void learn_free(struct belief *belief)
{
    *belief = (struct belief){.last_id = belief->last_id};
}

static void learn_held(struct belief *belief, unsigned by_one_of)
{
    belief->surely_held = true;
    belief->holders &= by_one_of;
    require(belief->holders != 0); // P4
}

static bool learn_id(struct belief *belief, unsigned owner, uint64_t id, bool may_be_new)
{
    bool repeat = may_hold(belief, owner) && id == belief->last_id; // P3
    require(repeat || (may_be_new && id > belief->last_id));        // P1, P5
    *belief = (struct belief){.surely_held = true, .holders = 1U << owner, .last_id = id};
    return !repeat;
}

static bool hear_yes(struct belief *belief, const struct request *request, unsigned owner)
{
    if (request->op == OP_LOOKUP || request->op == OP_OWNER) {
        owner = (unsigned)(request_owner(request).bytes[0] - 'a');
        require(request->owner_length == 1 && owner < MODEL_OWNERS);
    }
    bool id_unheard = may_hold(belief, owner) && (belief->unheard & 1U << owner);
    if (request->op == OP_CLAIM)
        return learn_id(belief, owner, request->id, id_unheard || !belief->surely_held);
    if (request->op == OP_LOOKUP || request->op == OP_OWNER)
        return learn_id(belief, owner, request->id, id_unheard);
    require(request->op == OP_RELEASE ? may_hold(belief, owner) : !belief->surely_held);
    learn_free(belief);
    return false;
}

static void hear_no(struct belief *belief, enum op op, unsigned owner)
{
    if (op == OP_CLAIM || (op == OP_RELEASE && belief->surely_held)) {
        learn_held(belief, ~(1U << owner));
    } else if (op == OP_RELEASE) {
        belief->holders &= ~(1U << owner);
    } else if (op == OP_AVAILABLE) {
        learn_held(belief, ~0U);
    } else {
        require(!belief->surely_held); // P2
        learn_free(belief);
    }
}

bool belief_update(struct belief *belief, const struct request *request, unsigned owner)
{
    if (!request->done || request->status == STATUS_UNAVAILABLE)
        doubt(belief, request->op, owner);
    else if (request->status == STATUS_OK)
        return hear_yes(belief, request, owner);
    else if (request->status == STATUS_NO)
        hear_no(belief, request->op, owner);
    else
        assert_int_equal(request->status, STATUS_TRYAGAIN); // nothing changed
    return false;
}
