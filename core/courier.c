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

void courier_open(struct courier *courier, struct guest *guest)
{
    *courier = (struct courier){.origin = {on_answer}, .guest = guest};
}

void courier_close(struct courier *courier)
{
    struct walk walk = {0};
    for (struct indexed *envelope; (envelope = index_walk(&courier->out, &walk)) != NULL;)
        free(envelope);
}

static struct request *allocate_message(struct courier *courier, size_t length)
{
    struct indexed *envelope =
        allocate_zeroed(1, sizeof *envelope + sizeof(struct request) + length);
    envelope->key = random_next(&courier->random);
    index_add(&courier->out, envelope);
    return (struct request *)(void *)(envelope + 1);
}

struct request *courier_new(struct courier *courier, enum phase phase, uint64_t hash)
{
    struct request *message = allocate_message(courier, sizeof(uint64_t) + sizeof(struct terms));
    *message = (struct request){.origin = &courier->origin,
                                .hash = hash,
                                .core = courier->guest->core,
                                .terms_at = sizeof(uint64_t),
                                .phase = (uint8_t)phase};
    return message;
}

struct request *courier_copy(struct courier *courier, enum phase phase,
                             const struct request *request)
{
    struct request *message = allocate_message(courier, request_length(request));
    // The members before `hash` are the origin's, which may be writing to them.
    size_t start = offsetof(struct request, hash);
    memcpy((char *)message + start, (const char *)request + start,
           sizeof *request - start + request_length(request));
    message->origin = &courier->origin;
    message->phase = (uint8_t)phase;
    message->core = courier->guest->core;
    message->span = 0;
    return message;
}

void courier_send(struct courier *courier, struct request *message)
{
    courier->guest->host->send(courier->guest->host, message);
}

void courier_discard(struct courier *courier, struct request *message)
{
    index_remove(&courier->out, envelope_of(message));
    free(envelope_of(message));
}
