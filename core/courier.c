#include "core/courier.h"

#include "core/memory.h"

#include <stdlib.h>

// The message follows it.
static struct indexed *envelope_of(struct request *message)
{
    return (struct indexed *)(void *)message - 1;
}

static void on_answer(struct origin *origin, struct request *message)
{
    list_push(&CONTAINER_OF(origin, struct courier, origin)->returned, &message->link);
}

void courier_open(struct courier *courier, struct guest *guest, const struct charter *charter)
{
    *courier = (struct courier){.origin = {on_answer}, .guest = guest, .charter = charter};
}

void courier_close(struct courier *courier)
{
    struct walk walk = {0};
    for (struct indexed *envelope; (envelope = index_walk(&courier->out, &walk)) != NULL;)
        free(envelope);
}

struct request *courier_new_parcel(struct courier *courier, enum phase phase, size_t length)
{
    struct indexed *envelope =
        allocate_zeroed(1, sizeof *envelope + sizeof(struct request) + length);
    envelope->key = random_next(&courier->random);
    index_add(&courier->out, envelope);
    struct request *message = (struct request *)(void *)(envelope + 1);
    *message = (struct request){.origin = &courier->origin,
                                .count = (uint32_t)length,
                                .core = courier->guest->core,
                                .phase = (uint8_t)phase};
    return message;
}

struct request *courier_new(struct courier *courier, enum phase phase, uint64_t hash)
{
    struct request *message =
        courier_new_parcel(courier, phase, sizeof(uint64_t) + sizeof(struct terms));
    message->hash = hash;
    message->terms_at = sizeof(uint64_t);
    return message;
}

struct request *courier_new_for_key(struct courier *courier, enum phase phase, struct text key)
{
    struct request *message = courier_new_parcel(courier, phase, key.length + LIMIT_OWNER);
    message->hash = key_hash(key);
    message->key_length = (uint16_t)key.length;
    text_copy(message->bytes, key);
    return message;
}

struct request *courier_copy(struct courier *courier, enum phase phase,
                             const struct request *request)
{
    struct request *message = courier_new_parcel(courier, phase, request_length(request));
    // The members before `hash` are the origin's, which may be writing to them.
    size_t start = offsetof(struct request, hash);
    memcpy((char *)message + start, (const char *)request + start,
           sizeof *request - start + request_length(request));
    message->origin = &courier->origin;
    message->phase = (uint8_t)phase;
    message->core = courier->guest->core;
    message->count = (uint32_t)request_length(request);
    message->span = message->hops = 0;
    return message;
}

void courier_send(struct courier *courier, struct request *message)
{
    courier_send_to(courier, message, map_find(courier->charter->map, message->hash)->shard);
}

void courier_send_to(struct courier *courier, struct request *message, unsigned shard)
{
    courier->guest->host->send(courier->guest->host, message, shard);
}

void courier_discard(struct courier *courier, struct request *message)
{
    index_remove(&courier->out, envelope_of(message));
    free(envelope_of(message));
}
