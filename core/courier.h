// Carries one shard's messages to other shards, and brings the answers back. A message is a
// request. Most are addressed by hash, so that they follow a range that moves. Each is answered
// exactly once, but one that comes back UNAVAILABLE may still arrive, late or twice. On the shard's
// thread.
#pragma once

#include "core/charter.h"
#include "core/host.h"
#include "core/index.h"
#include "core/request.h"

struct courier {
    struct origin origin;
    struct guest *guest;
    const struct charter *charter;
    struct index out;     // so that none is lost at a stop
    struct list returned; // for the shard to act on, and discard
    uint64_t random;      // ids and tokens come from it, so each start must seed it anew
};

void courier_open(struct courier *courier, struct guest *guest, const struct charter *charter);
void courier_close(struct courier *courier);

// A message with empty terms, or one that is a copy of a request with terms.
struct request *courier_new(struct courier *courier, enum phase phase, uint64_t hash);
struct request *courier_copy(struct courier *courier, enum phase phase,
                             const struct request *request);

// A message with `length` bytes, all zero, and no terms.
struct request *courier_new_parcel(struct courier *courier, enum phase phase, size_t length);
// A message about the record under a key, with room for the holder that its answer shows.
struct request *courier_new_for_key(struct courier *courier, enum phase phase, struct text key);

void courier_send(struct courier *courier, struct request *message);
void courier_send_to(struct courier *courier, struct request *message, unsigned shard);
void courier_discard(struct courier *courier, struct request *message);
