// The target's side of a handover.
#include "core/hash.h"
#include "core/ranges/handover.h"

#include <assert.h>

#define POLL_US US_PER_MS

#define TO(state) (1U << ARRIVAL_##state)
static const unsigned legal_moves[] = {
    [ARRIVAL_NONE] = TO(CLEARING),
    [ARRIVAL_CLEARING] = TO(RECEIVING) | TO(DISCARDING),
    [ARRIVAL_RECEIVING] = TO(TAKEN) | TO(DISCARDING),
    [ARRIVAL_DISCARDING] = TO(NONE),
    [ARRIVAL_TAKEN] = TO(VERIFIED) | TO(DOUBTFUL),
    [ARRIVAL_VERIFIED] = TO(CLEARING),
    [ARRIVAL_DOUBTFUL] = TO(CLEARING),
};

static void enter(struct handover *handover, enum arrival_state state)
{
    struct side *side = &handover->arrival.side;
    assert(legal_moves[side->state] & 1U << state);
    bool was_holding = side->state == ARRIVAL_RECEIVING;
    side->state = state;
    handover_store(handover, side);
    if (was_holding)
        handover->dock->release(handover->dock);
}

static void prepare(struct handover *handover, const struct move *move, struct request *message)
{
    struct arrival *arrival = &handover->arrival;
    uint64_t epoch = request_waybill(message)->epoch;
    if (epoch > arrival->side.epoch && epoch == move->epoch && move->to == handover->shard &&
        legal_moves[arrival->side.state] & TO(CLEARING) &&
        !territory_meets(&handover->ledger->territory, move->interval)) {
        *arrival = (struct arrival){.side = {.epoch = epoch,
                                             .state = arrival->side.state,
                                             .interval = move->interval,
                                             .peer = move->from},
                                    .listening = true};
        enter(handover, ARRIVAL_CLEARING);
    }
    if (epoch != arrival->side.epoch || arrival->side.state != ARRIVAL_RECEIVING)
        request_fail(message, STATUS_TRYAGAIN, "the target is not ready");
}

static void unload(struct handover *handover, struct request *message)
{
    struct arrival *arrival = &handover->arrival;
    const struct waybill *waybill = request_waybill(message);
    struct text cargo = {waybill->cargo, message->count - sizeof *waybill};
    if (waybill->epoch != arrival->side.epoch || arrival->side.state != ARRIVAL_RECEIVING ||
        !arrival->listening || waybill->number > arrival->received) {
        request_fail(message, STATUS_TRYAGAIN, "the target missed a part of the range");
    } else if (waybill->number < arrival->received) {
        return; // a repeat
    } else if (hash_bytes(cargo.bytes, cargo.length, arrival->digest) != waybill->digest ||
               !handover->dock->unload(handover->dock, cargo)) {
        request_fail(message, STATUS_TRYAGAIN, "the copy's digest differs");
    } else {
        arrival->digest = waybill->digest;
        arrival->received++;
    }
}

// It may serve before this is durable: its own changes follow in the journal, and the source would
// tell it again.
static void take(struct handover *handover, struct request *message)
{
    struct side *side = &handover->arrival.side;
    const struct waybill *waybill = request_waybill(message);
    if (waybill->epoch == side->epoch && side->state == ARRIVAL_RECEIVING) {
        side->tally = waybill->tally;
        territory_add(handover->ledger,
                      (struct plot){.interval = side->interval, .tally = side->tally});
        // What the source has told as ended stays ended, and a later holder gets a greater id.
        handover->dock->advance_clock(handover->dock, waybill->clock_ms);
        id_worker_follow(&handover->ledger->ids, waybill->id_floor);
        enter(handover, ARRIVAL_TAKEN);
    } else if (waybill->epoch > side->epoch ||
               (waybill->epoch == side->epoch && side->state < ARRIVAL_TAKEN)) {
        request_fail(message, STATUS_ERR, "the target does not have the range's copy");
    }
}

void arrival_answer(struct handover *handover, const struct map *map, struct request *message)
{
    if (message->phase == PHASE_PREPARE)
        prepare(handover, &map->move, message);
    else if (message->phase == PHASE_CARGO)
        unload(handover, message);
    else
        take(handover, message);
}

uint64_t arrival_turn(struct handover *handover, const struct map *map)
{
    const struct side *side = &handover->arrival.side;
    // The map keeps a move until it has been aborted or taken, and this one has not been taken.
    if ((side->state == ARRIVAL_CLEARING || side->state == ARRIVAL_RECEIVING) &&
        map->epoch > side->epoch && map->move.epoch != side->epoch)
        enter(handover, ARRIVAL_DISCARDING);
    if (side->state != ARRIVAL_CLEARING && side->state != ARRIVAL_DISCARDING)
        return NEVER;
    handover->dock->drop_holds(handover->dock, side->interval);
    if (handover->dock->clear(handover->dock, side->interval))
        enter(handover, side->state == ARRIVAL_CLEARING ? ARRIVAL_RECEIVING : ARRIVAL_NONE);
    return handover->now_us + POLL_US;
}

void arrival_end_audit(struct handover *handover, bool passed)
{
    enter(handover, passed ? ARRIVAL_VERIFIED : ARRIVAL_DOUBTFUL);
}
