// What the two sides of a handover share.
#include "core/ranges/handover.h"

#include <assert.h>

enum {
    SIDE_DEPARTURE,
    SIDE_ARRIVAL,
};

unsigned handover_forwarding_address(const struct handover *handover, const struct map *map,
                                     uint64_t hash)
{
    const struct side *out = &handover->departure.side;
    // The map hears last.
    if (out->state == DEPARTURE_GIVEN && interval_has(out->interval, hash))
        return (unsigned)out->peer;
    return map_find(map, hash)->shard;
}

size_t handover_list_copies(const struct handover *handover, struct interval copies[2])
{
    const struct side *out = &handover->departure.side;
    const struct side *in = &handover->arrival.side;
    size_t count = 0;
    if (out->state >= DEPARTURE_GIVING && out->state <= DEPARTURE_CLEANING)
        copies[count++] = out->interval;
    if (in->state >= ARRIVAL_CLEARING && in->state <= ARRIVAL_DISCARDING)
        copies[count++] = in->interval;
    return count;
}

void handover_reset(struct handover *handover)
{
    handover->departure = (struct departure){0};
    handover->arrival = (struct arrival){0};
}

void handover_restore(struct handover *handover, struct text key, struct text value)
{
    bool departs = key_hash(key) == SIDE_DEPARTURE;
    struct side *side = departs ? &handover->departure.side : &handover->arrival.side;
    assert(value.length == sizeof *side);
    load_words(value.bytes, value.length, side, sizeof *side);
    if (departs && side->state == DEPARTURE_GIVING)
        side->state = DEPARTURE_GIVEN; // it has been read from disk
    if (departs && side->state == DEPARTURE_PREPARING)
        side->state = DEPARTURE_ABORTED; // nothing is stored between this and the decision
}

void handover_store(struct handover *handover, const struct side *side)
{
    char key[KEY_FACET_AT] = {KEY_HANDOVER};
    store_be64(key + KEY_HASH_AT,
               side == &handover->departure.side ? SIDE_DEPARTURE : SIDE_ARRIVAL);
    char value[sizeof *side];
    store_words(value, sizeof value, side, sizeof *side);
    handover->ledger->write(handover->ledger, (struct text){key, sizeof key},
                            (struct text){value, sizeof value});
}
