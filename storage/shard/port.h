// A shard's dealings with other shards and the steward: it hears the answers to its messages,
// follows the map, answers surveys, and is the dock of its handovers. On the shard's thread.
#pragma once

#include "storage/shard/census.h"
#include "storage/shard/desk.h"
#include "storage/shard/stream.h"
#include "storage/shard/upkeep.h"

struct port {
    struct dock dock;
    struct desk *desk;
    struct clock *clock;
    struct stream stream;
    struct census census;
    struct upkeep upkeep;
    uint64_t epoch;   // of the map that the plots follow
    uint64_t version; // of the territory, when they did
    struct samples samples;
};

void port_open(struct port *port, struct desk *desk, struct clock *clock);
void port_close(struct port *port);

// Hears answers, and takes the urgent messages. Cargo waits unless `takes_cargo`.
void port_work(struct port *port, bool takes_cargo);

// Once a turn, while the shard serves. Returns when it is next due.
uint64_t port_turn(struct port *port, bool spill_fails);

void port_note_freeze(struct port *port);

// Counts the requests that are about to leave.
void port_meter(struct port *port, const struct list *answered);

static inline bool port_has_helper(const struct port *port)
{
    return port->stream.reading || port->census.reading;
}
