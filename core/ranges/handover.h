// Moving a range from one shard to another, which may be on any core or machine. The map authorises
// a move. The source alone decides it, by one record in its journal: once "given" is durable, only
// a new move can bring the range back (P1). No clock is part of that fence. On the shard's thread.
//
//   source         message                   target
//   PREPARING      PREPARE                   CLEARING: it deletes anything that it has of the range
//   COPYING        CARGO...                  RECEIVING: it journals each, in order
//   CATCHING_UP    CARGO...
//   SEALED         CARGO...                  (requests are held; a slow seal is undone and tried
//   again) GIVING                                   (until "given" is durable) GIVEN          GIVE,
//   until it is heard   TAKEN: it serves, and audits the range CLEANING       (once the map says
//   so)    VERIFIED, or DOUBTFUL DONE, or before GIVING at any time ABORTED, upon which the target
//   is DISCARDING
//
// Each side stores its `struct side` under KEY_HANDOVER.
#pragma once

#include "core/claims/ledger.h"
#include "core/courier.h"

// The values of both are stored.
enum departure_state {
    DEPARTURE_NONE,
    DEPARTURE_PREPARING,
    DEPARTURE_COPYING,
    DEPARTURE_CATCHING_UP,
    DEPARTURE_SEALED,
    DEPARTURE_ABORTED,
    DEPARTURE_GIVING,
    DEPARTURE_GIVEN,
    DEPARTURE_CLEANING,
    DEPARTURE_DONE,
};

enum arrival_state {
    ARRIVAL_NONE,
    ARRIVAL_CLEARING,
    ARRIVAL_RECEIVING,
    ARRIVAL_DISCARDING,
    ARRIVAL_TAKEN,
    ARRIVAL_VERIFIED,
    ARRIVAL_DOUBTFUL,
};

// A shard's last move in one direction. All members are words.
struct side {
    uint64_t epoch;
    uint64_t state;
    struct interval interval;
    uint64_t peer;
    struct tally tally; // of the range, as it changed hands
};

// The start of each message's bytes.
struct waybill {
    uint64_t epoch;
    uint64_t number; // of a cargo
    uint64_t digest; // of all cargo up to this one
    // For GIVE.
    struct tally tally;
    uint64_t clock_ms;
    uint64_t id_floor;
    char cargo[];
};

#define CARGO_MOST LEDGER_WRITE_MOST

enum stream_state {
    STREAM_COPYING,
    STREAM_BEHIND,
    STREAM_NEAR,    // within one batch of the changes
    STREAM_DRAINED, // every durable change has been read
    STREAM_FAILED,
};

// What a handover needs of its shard.
struct dock {
    void (*open_stream)(struct dock *dock, struct interval interval);
    void (*close_stream)(struct dock *dock);
    // Gives up to CARGO_MOST bytes of entries, and adds the number to `*entries`. Of those that
    // were there before, it gives at most `copy_most`.
    size_t (*read_stream)(struct dock *dock, char *cargo, uint64_t copy_most, uint64_t *entries);
    enum stream_state (*stream_state)(struct dock *dock);
    bool (*unload)(struct dock *dock, struct text cargo);
    // Deletes all that the shard has in the interval. True once it has; until then, ask again.
    bool (*clear)(struct dock *dock, struct interval interval);
    // Takes back whatever is being decided in the interval, and holds it.
    void (*seal)(struct dock *dock, struct interval interval);
    // Has the held requests find their way anew.
    void (*release)(struct dock *dock);
    void (*drop_holds)(struct dock *dock, struct interval interval);
    // Answers a message once the open batch is durable.
    void (*settle)(struct dock *dock, struct request *message);
    void (*advance_clock)(struct dock *dock, uint64_t clock_ms);
};

struct departure {
    struct side side;
    const char *why_aborted; // or is to be
    uint64_t sent;           // cargoes
    uint64_t acknowledged;
    uint64_t digest;
    uint64_t entries;
    uint64_t grants;   // the plot's at the start; once it has been given, those since
    uint64_t awaited;  // the id of a SYNC, PREPARE or GIVE that is out; 0 for none
    bool told;         // the target has heard GIVE
    uint64_t since_us; // in this state
    uint64_t next_us;  // of a message that is sent again, or of the next seal
    uint64_t heard_us;
    uint64_t copy_allowed_us;
    uint64_t sealed_us;
    uint64_t seal_limit_us;
    uint64_t pause_us;
};

struct arrival {
    struct side side;
    bool listening; // false after a restart, which loses count of the cargo
    uint64_t received;
    uint64_t digest;
};

struct handover {
    unsigned shard;
    struct ledger *ledger;
    struct courier *courier;
    struct dock *dock;
    uint64_t now_us; // monotonic
    struct departure departure;
    struct arrival arrival;
};

enum standing_of_hash {
    HASH_OWNED,
    HASH_IN_TRANSIT, // its requests are held
    HASH_ELSEWHERE,
};

static inline enum standing_of_hash handover_standing(const struct handover *handover,
                                                      uint64_t hash)
{
    const struct side *out = &handover->departure.side;
    const struct side *in = &handover->arrival.side;
    if ((out->state == DEPARTURE_SEALED || out->state == DEPARTURE_GIVING) &&
        interval_has(out->interval, hash))
        return HASH_IN_TRANSIT;
    if (territory_find(&handover->ledger->territory, hash) != NULL)
        return HASH_OWNED;
    return in->state == ARRIVAL_RECEIVING && interval_has(in->interval, hash) ? HASH_IN_TRANSIT
                                                                              : HASH_ELSEWHERE;
}

// Where to send a request for a hash that is elsewhere.
unsigned handover_forwarding_address(const struct handover *handover, const struct map *map,
                                     uint64_t hash);

// Lists where the shard may have records that it does not own, for moves that are not over.
size_t handover_list_copies(const struct handover *handover, struct interval copies[2]);

// Forgets all, as a crash would; and takes up an entry that is stored.
void handover_reset(struct handover *handover);
void handover_restore(struct handover *handover, struct text key, struct text value);
void handover_store(struct handover *handover, const struct side *side);

// Each of these writes at most one request's worth, and departure_hear nothing. A turn returns when
// the next is due.
uint64_t departure_turn(struct handover *handover, const struct map *map);
void departure_hear(struct handover *handover, const struct request *message);
uint64_t arrival_turn(struct handover *handover, const struct map *map);
// The answer must wait for the open batch.
void arrival_answer(struct handover *handover, const struct map *map, struct request *message);
void arrival_end_audit(struct handover *handover, bool passed);

static inline struct waybill *request_waybill(const struct request *message)
{
    return (struct waybill *)(void *)message->bytes;
}
