// All of one core's connections, and the limits on the memory and time that they can take (P8). On
// that core's thread.
#pragma once

#include "net/connection.h"

#include <stdatomic.h>

// The least that lets the largest request in, and the largest reply out.
#define FRONT_MEMORY_LEAST (5 * MIB)

struct front {
    struct ring *ring;
    atomic_size_t *census; // of the whole node's connections
    struct sessions sessions;
    struct buffer replies;
    struct tls_identity *tls; // NULL without a certificate
    struct buffer unsealed;   // what TLS has just given of the input
    struct buffer sealed;     // and of the output
    struct connection *connections;
    struct list ready;
    struct list waiting;
    unsigned next_home;

    size_t work_limit; // for requests, the room for their replies, and `unsent`
    size_t stash_limit;
    size_t unsent;
    size_t stashed;

    uint64_t now_us;
    uint64_t next_patrol_us;
    uint64_t last_patrol_us;
    uint64_t stop_by_us; // 0 until it is stopping
};

// How many of the ring's buffers a front of this size has.
unsigned front_buffer_count(size_t memory);

void front_open(struct front *front, struct ring *ring, struct router *router, size_t memory,
                atomic_size_t *census);
void front_close(struct front *front);

void front_adopt(struct front *front, int socket, struct entry_terms terms);

// Stops reading. `connections` is NULL once all that was in flight has been answered.
void front_stop(struct front *front);

// Advances the connections that have something to do, and returns when it next has to run.
uint64_t front_turn(struct front *front);

// The rest is for the connections.

static inline void front_wake(struct front *front, struct connection *connection)
{
    if (!connection->is_ready)
        list_push(&front->ready, &connection->ready_link);
    connection->is_ready = true;
}

// Wakes the connection when there is memory again.
void front_wait(struct front *front, struct connection *connection);

// How much more the connection may reserve now. If that is nothing, something will wake it.
size_t front_room_for(struct front *front, struct connection *connection);

void front_forget(struct front *front, struct connection *connection);
