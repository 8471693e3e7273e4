#include "net/client/queue.h"

#include "core/limits.h"

#include <stdlib.h>

// Frames slide back to the buffer's start this often, which keeps them in the processor's cache.
#define SLIDE_SIZE (64 * KIB)

bool queue_open(struct queue *queue, size_t capacity)
{
    size_t places = 1;
    while (places < capacity)
        places *= 2;
    *queue = (struct queue){
        .ring = calloc(places, sizeof *queue->ring),
        .footprints = calloc(places, sizeof *queue->footprints),
        .ring_mask = places - 1,
        .capacity = capacity,
        .bytes = malloc(LIMIT_REQUEST),
    };
    return queue->ring && queue->footprints && queue->bytes;
}

void queue_close(struct queue *queue)
{
    free(queue->ring);
    free(queue->footprints);
    free(queue->bytes);
}

static uint64_t position_of(const struct queue *queue, uint64_t number)
{
    return number == queue->tail ? queue->end : queue_at(queue, number)->position;
}

static bool has_room(const struct queue *queue, size_t size)
{
    return queue->end - queue->base + size <= LIMIT_REQUEST;
}

// Never moves more bytes than it frees, so that a request's share of the cost is constant.
static void slide(struct queue *queue, size_t wanted)
{
    uint64_t first = position_of(queue, queue->head);
    size_t dead = first - queue->base;
    size_t live = queue->end - first;
    if (dead < live || (dead < SLIDE_SIZE && has_room(queue, wanted)))
        return;
    memmove(queue->bytes, queue->bytes + dead, live);
    queue->base = first;
}

struct pending *queue_add(struct queue *queue, size_t size)
{
    slide(queue, size);
    if (queue_is_full(queue) || !has_room(queue, size))
        return NULL;
    struct pending *pending = queue_at(queue, queue->tail++);
    *pending = (struct pending){.position = queue->end, .size = (uint32_t)size};
    queue->end += size;
    return pending;
}

const struct footprint *queue_footprint(struct queue *queue, uint64_t number)
{
    struct pending *pending = queue_at(queue, number);
    struct footprint *footprint = &queue->footprints[number & queue->ring_mask];
    if (!pending->has_footprint) {
        struct text frame = {queue_frame(queue, pending), pending->size};
        *footprint = repeat_footprint(pending->command, frame);
        pending->has_footprint = true;
    }
    return footprint;
}

struct text queue_output(const struct queue *queue, bool begun_only)
{
    uint64_t end = begun_only ? position_of(queue, queue->unsent) : queue->end;
    return (struct text){queue->bytes + (queue->written - queue->base), end - queue->written};
}

void queue_mark_sent(struct queue *queue, size_t size)
{
    queue->written += size;
    while (position_of(queue, queue->unsent) < queue->written)
        queue->unsent++;
}

struct pending *queue_awaited(const struct queue *queue)
{
    struct pending *pending = queue_at(queue, queue->awaited);
    if (queue->awaited == queue->unsent || pending->position + pending->size > queue->written)
        return NULL;
    return pending;
}

void queue_mark_replied(struct queue *queue)
{
    queue->awaited++;
    while (queue->head < queue->awaited && queue_at(queue, queue->head)->ended)
        queue->head++;
}

void queue_sweep(struct queue *queue)
{
    uint64_t kept = queue->unsent;
    uint64_t end = position_of(queue, kept);
    for (uint64_t number = kept; number < queue->tail; number++) {
        struct pending pending = *queue_at(queue, number);
        if (pending.ended)
            continue;
        memmove(queue->bytes + (end - queue->base), queue_frame(queue, &pending), pending.size);
        pending.position = end;
        pending.has_footprint &= kept == number;
        end += pending.size;
        *queue_at(queue, kept++) = pending;
    }
    queue->tail = kept;
    queue->end = end;
}

void queue_rewind(struct queue *queue)
{
    queue->awaited = queue->unsent = queue->head;
    queue->written = position_of(queue, queue->head);
    queue_sweep(queue);
}
