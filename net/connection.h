// One client's socket. One receive and one send are in flight at most. On its core's thread.
#pragma once

#include "net/listener.h"
#include "net/session.h"
#include "net/tls.h"

struct front;

// A connection only moves down this list.
enum connection_state {
    CONNECTION_OPEN,
    CONNECTION_FINISHING, // it takes no more input, and sends the replies that it owes
    CONNECTION_LINGERING, // it drops input for a while, since a reset could destroy those replies
    CONNECTION_DEAD,      // it is freed once its requests and operations have come back
};

struct connection {
    struct link ready_link;
    struct link waiting_link;
    struct connection *previous;
    struct connection *next;
    struct front *front;
    struct session session;
    enum connection_state state;
    int socket;
    bool is_ready;   // on the front's list to be advanced
    bool is_waiting; // on the front's list for memory
    bool is_receiving;
    bool is_sending;
    bool input_ended;
    bool has_spoken;
    bool needs_tls;
    struct tls *tls; // NULL if it speaks in the clear
    struct operation receive;
    struct operation send;
    struct buffer stash; // input that could not be taken yet
    struct list output;  // of blocks
    size_t unsent;       // what the output holds of memory
    uint64_t input_moved_us;
    uint64_t output_moved_us;
    uint64_t stranger_since_us; // NEVER once it has shaken hands and logged in, as far as it must
};

struct connection *connection_new(struct front *front, int socket, struct entry_terms terms);

// Does all that can be done now, which may be to free the connection.
void connection_advance(struct connection *connection);

// Whether the stash holds only the start of a request.
static inline bool connection_is_half_sent(const struct connection *connection)
{
    return connection->stash.length > 0 &&
           connection->stash.length < connection->session.codec.need;
}

// Takes no more input. With a message, that is the last reply.
void connection_finish(struct connection *connection, enum status status, const char *message);
void connection_kill(struct connection *connection);
