// A proxy between one client and a real daemon, which the test moves one frame at a time. It can so
// lose, refuse or garble any request or reply, with no race. While it waits, it runs the client.
#pragma once

#include "core/command.h"
#include "core/status.h"
#include "net/client/dibs.h"
#include "net/codec/frame.h"
#include "tests/client/daemon.h"

enum {
    RELAY_FRAME_SIZE = 4096,
};

struct relay {
    struct dibs *client;
    char address[ADDRESS_SIZE];
    int listener;
    int near; // to the client; -1 until it has dialled
    int far;  // to the daemon
    char request[RELAY_FRAME_SIZE];
    char reply[RELAY_FRAME_SIZE];
};

// Opens the client too, with the relay as its server and all the patience that is not set.
void relay_open(struct relay *relay, const struct daemon *daemon, struct dibs_options options);
void relay_close(struct relay *relay);

// Waits for the client to dial, and takes its hello without answering.
void relay_accept(struct relay *relay);

// Waits for the next request, greeting a new connection if there is none. False if the client has
// nothing unfinished instead.
bool relay_try_take(struct relay *relay);
// The same, and the request must come and be an `op`.
void relay_take(struct relay *relay, enum dibs_op op);
// A field of the request that was taken. Its bytes are NULL if there is none.
struct text relay_field(const struct relay *relay, enum field field);

// Has the daemon decide the request that was taken, and gives the reply, which is not passed on.
struct text relay_decide(struct relay *relay);
void relay_send(struct relay *relay, struct text bytes);
// Answers with an error in the daemon's place.
void relay_refuse(struct relay *relay, enum status status);

// Takes an `op`, has it decided, and passes the reply on.
void relay_pass(struct relay *relay, enum dibs_op op);
// Takes an `op` and has it decided, but keeps the reply.
void relay_swallow(struct relay *relay, enum dibs_op op);

// Closes the client's connection, after what has been sent on it.
void relay_cut(struct relay *relay);
