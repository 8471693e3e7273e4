// The source's side of a handover.
#include "core/hash.h"
#include "core/ranges/handover.h"

#include <assert.h>

#define POLL_US US_PER_MS
#define RETRY_US (10 * US_PER_MS)
#define SILENCE_LIMIT_US (10 * US_PER_S)
#define PREPARE_LIMIT_US (60 * US_PER_S)
#define CATCH_UP_LIMIT_US (60 * US_PER_S)
// A seal that lasts longer is undone. The limit grows with each try, so that a slow disk gets
// through.
#define SEAL_LIMIT_US (2 * US_PER_MS)
#define COPY_BURST_US (20 * US_PER_MS)

enum {
    CARGO_WINDOW = 12 // less than one of the target's batches
};

#define TO(state) (1U << DEPARTURE_##state)
static const unsigned legal_moves[] = {
    [DEPARTURE_NONE] = TO(PREPARING),
    [DEPARTURE_PREPARING] = TO(COPYING) | TO(ABORTED),
    [DEPARTURE_COPYING] = TO(CATCHING_UP) | TO(ABORTED),
    [DEPARTURE_CATCHING_UP] = TO(SEALED) | TO(ABORTED),
    [DEPARTURE_SEALED] = TO(CATCHING_UP) | TO(GIVING) | TO(ABORTED),
    [DEPARTURE_ABORTED] = TO(PREPARING),
    [DEPARTURE_GIVING] = TO(GIVEN),
    [DEPARTURE_GIVEN] = TO(CLEANING),
    [DEPARTURE_CLEANING] = TO(DONE),
    [DEPARTURE_DONE] = TO(PREPARING),
};

static void enter(struct handover *handover, enum departure_state state)
{
    struct departure *departure = &handover->departure;
    uint64_t old = departure->side.state;
    assert(legal_moves[old] & 1U << state);
    departure->side.state = state;
    departure->awaited = departure->next_us = 0;
    if (state != DEPARTURE_SEALED && old != DEPARTURE_SEALED)
        departure->since_us = handover->now_us;
    if (old == DEPARTURE_GIVING || (old == DEPARTURE_SEALED && state != DEPARTURE_GIVING)) {
        departure->pause_us = max_u64(departure->pause_us, handover->now_us - departure->sealed_us);
        handover->dock->release(handover->dock);
    }
}

static void enter_and_store(struct handover *handover, enum departure_state state)
{
    enter(handover, state);
    handover_store(handover, &handover->departure.side);
}

static void abort_move(struct handover *handover, const char *why)
{
    handover->departure.why_aborted = why;
    handover->dock->close_stream(handover->dock);
    enter_and_store(handover, DEPARTURE_ABORTED);
}

static struct request *new_message(struct handover *handover, enum phase phase, size_t cargo)
{
    struct request *message =
        courier_new_parcel(handover->courier, phase, sizeof(struct waybill) + cargo);
    request_waybill(message)->epoch = handover->departure.side.epoch;
    if (phase != PHASE_CARGO)
        message->id = handover->departure.awaited = random_next(&handover->courier->random) | 1;
    return message;
}

static void send_to_target(struct handover *handover, struct request *message)
{
    courier_send_to(handover->courier, message, (unsigned)handover->departure.side.peer);
}

static void await_sync(struct handover *handover)
{
    handover->dock->settle(handover->dock, new_message(handover, PHASE_SYNC, 0));
}

// Nothing is sent until the start is durable, so that a restart can never begin one epoch twice.
static void begin(struct handover *handover, const struct move *move, const struct plot *plot)
{
    struct departure *departure = &handover->departure;
    *departure = (struct departure){
        .side = {move->epoch, departure->side.state, move->interval, move->to, plot->tally},
        .grants = plot->grants,
        .seal_limit_us = SEAL_LIMIT_US,
    };
    enter_and_store(handover, DEPARTURE_PREPARING);
    await_sync(handover);
}

static void send_cargo(struct handover *handover, uint64_t rate)
{
    struct departure *departure = &handover->departure;
    uint64_t now_us = handover->now_us;
    while (departure->sent - departure->acknowledged < CARGO_WINDOW) {
        char cargo[CARGO_MOST];
        uint64_t entries = 0;
        uint64_t copy_most = rate == 0 ? UINT32_MAX
                             : now_us < departure->copy_allowed_us
                                 ? 0
                                 : rate * COPY_BURST_US / US_PER_S + 1;
        size_t length = handover->dock->read_stream(handover->dock, cargo, copy_most, &entries);
        if (length == 0)
            return;
        if (departure->sent == departure->acknowledged)
            departure->heard_us = now_us;
        // Only the copy waits for the limit. Changes must keep up whatever it is.
        if (rate > 0 && copy_most > 0)
            departure->copy_allowed_us =
                max_u64(departure->copy_allowed_us + COPY_BURST_US, now_us) - COPY_BURST_US +
                entries * US_PER_S / rate;
        departure->entries += entries;
        departure->digest = hash_bytes(cargo, length, departure->digest);
        struct request *message = new_message(handover, PHASE_CARGO, length);
        request_waybill(message)->number = departure->sent++;
        request_waybill(message)->digest = departure->digest;
        memcpy(request_waybill(message)->cargo, cargo, length);
        send_to_target(handover, message);
    }
}

static void seal(struct handover *handover)
{
    enter(handover, DEPARTURE_SEALED);
    handover->departure.sealed_us = handover->now_us;
    handover->dock->seal(handover->dock, handover->departure.side.interval);
    await_sync(handover);
}

static void unseal(struct handover *handover)
{
    struct departure *departure = &handover->departure;
    enter(handover, DEPARTURE_CATCHING_UP);
    departure->next_us = handover->now_us + 4 * departure->seal_limit_us;
    departure->seal_limit_us = min_u64(departure->seal_limit_us * 9 / 8, US_PER_S);
}

// The target has every change durably, with the same digest.
static void give(struct handover *handover)
{
    struct departure *departure = &handover->departure;
    struct plot *plot =
        territory_find(&handover->ledger->territory, departure->side.interval.start);
    assert(plot != NULL && interval_equal(plot->interval, departure->side.interval));
    departure->side.tally = plot->tally;
    departure->grants = plot->grants - departure->grants;
    territory_remove(handover->ledger, plot);
    handover->dock->close_stream(handover->dock);
    handover->dock->drop_holds(handover->dock, departure->side.interval);
    enter_and_store(handover, DEPARTURE_GIVING);
    await_sync(handover);
}

static void tell_target(struct handover *handover)
{
    struct request *message = new_message(handover, PHASE_GIVE, 0);
    struct waybill *waybill = request_waybill(message);
    waybill->tally = handover->departure.side.tally;
    waybill->clock_ms = handover->ledger->now_ms;
    waybill->id_floor = handover->ledger->ids.floor;
    send_to_target(handover, message);
}

static const char *reason_to_abort(const struct handover *handover, const struct move *move)
{
    const struct departure *departure = &handover->departure;
    uint64_t state = departure->side.state;
    uint64_t elapsed_us = handover->now_us - departure->since_us;
    if (move->epoch != departure->side.epoch || move->phase != MOVE_PLANNED)
        return "it was cancelled";
    if (departure->why_aborted != NULL)
        return departure->why_aborted;
    if (state == DEPARTURE_PREPARING)
        return elapsed_us > PREPARE_LIMIT_US ? "the target did not get ready" : NULL;
    if (handover->dock->stream_state(handover->dock) == STREAM_FAILED)
        return "the range could not be read, or changed faster than it could be sent";
    if (departure->sent > departure->acknowledged &&
        handover->now_us - departure->heard_us > SILENCE_LIMIT_US)
        return "the target stopped answering";
    return state != DEPARTURE_COPYING && elapsed_us > CATCH_UP_LIMIT_US
               ? "the target did not catch up"
               : NULL;
}

static void stream(struct handover *handover, const struct move *move)
{
    struct departure *departure = &handover->departure;
    send_cargo(handover, move->rate);
    enum stream_state stream = handover->dock->stream_state(handover->dock);
    uint64_t unacknowledged = departure->sent - departure->acknowledged;
    if (departure->side.state == DEPARTURE_COPYING && stream != STREAM_COPYING)
        enter(handover, DEPARTURE_CATCHING_UP);
    if (departure->side.state == DEPARTURE_CATCHING_UP) {
        if ((stream == STREAM_NEAR || stream == STREAM_DRAINED) && unacknowledged < CARGO_WINDOW &&
            handover->now_us >= departure->next_us)
            seal(handover);
    } else if (departure->side.state == DEPARTURE_SEALED) {
        if (handover->now_us - departure->sealed_us > departure->seal_limit_us)
            unseal(handover);
        else if (departure->awaited == 0 && stream == STREAM_DRAINED && unacknowledged == 0)
            give(handover);
    }
}

// Returns when to look again.
static uint64_t rest(struct handover *handover, const struct move *move)
{
    if (move->phase == MOVE_NONE || move->from != handover->shard ||
        move->epoch <= handover->departure.side.epoch)
        return NEVER;
    const struct plot *plot = territory_find(&handover->ledger->territory, move->interval.start);
    if (plot != NULL && interval_equal(plot->interval, move->interval) && !plot->uncounted) {
        begin(handover, move, plot);
    } else if (plot == NULL || move->phase == MOVE_CANCELLED) {
        begin(handover, move, &(struct plot){0});
        abort_move(handover,
                   plot == NULL ? "the source does not own the range" : "it was cancelled");
    }
    return handover->now_us + POLL_US;
}

uint64_t departure_turn(struct handover *handover, const struct map *map)
{
    struct departure *departure = &handover->departure;
    const struct move *move = &map->move;
    uint64_t state = departure->side.state;
    if (state == DEPARTURE_NONE || state == DEPARTURE_ABORTED || state == DEPARTURE_DONE)
        return rest(handover, move);
    bool may_send = departure->awaited == 0 && handover->now_us >= departure->next_us;
    const char *why = state <= DEPARTURE_SEALED ? reason_to_abort(handover, move) : NULL;
    if (why != NULL) {
        abort_move(handover, why);
    } else if (state == DEPARTURE_PREPARING) {
        if (may_send)
            send_to_target(handover, new_message(handover, PHASE_PREPARE, 0));
    } else if (state <= DEPARTURE_SEALED) {
        stream(handover, move);
    } else if (state == DEPARTURE_GIVEN) {
        if (move->epoch == departure->side.epoch && move->phase == MOVE_CLEANING)
            enter_and_store(handover, DEPARTURE_CLEANING);
        else if (departure->told)
            return NEVER;
        else if (may_send)
            tell_target(handover);
    } else if (state == DEPARTURE_CLEANING &&
               handover->dock->clear(handover->dock, departure->side.interval)) {
        enter_and_store(handover, DEPARTURE_DONE);
    }
    return handover->now_us + POLL_US;
}

void departure_hear(struct handover *handover, const struct request *message)
{
    struct departure *departure = &handover->departure;
    uint64_t state = departure->side.state;
    bool succeeded = message->status == STATUS_OK;
    if (request_waybill(message)->epoch != departure->side.epoch)
        return;
    if (message->phase == PHASE_CARGO) {
        departure->heard_us = handover->now_us;
        departure->acknowledged += succeeded;
        if (!succeeded && state <= DEPARTURE_SEALED)
            departure->why_aborted = message->message;
        return;
    }
    if (message->id != departure->awaited || (message->phase == PHASE_SYNC && !succeeded))
        return;
    departure->awaited = 0;
    if (!succeeded) {
        departure->next_us = handover->now_us + RETRY_US;
    } else if (message->phase == PHASE_PREPARE) {
        enter(handover, DEPARTURE_COPYING);
        handover->dock->open_stream(handover->dock, departure->side.interval);
    } else if (message->phase == PHASE_GIVE) {
        departure->told = true;
    } else if (state == DEPARTURE_GIVING) {
        enter(handover, DEPARTURE_GIVEN);
        tell_target(handover);
    }
}
