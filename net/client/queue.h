// A client's requests and their frames, in the order of their submission, within fixed memory (P8).
//
// Requests are numbered, and sent in rounds. Within one, head <= awaited <= unsent <= tail:
//   head to awaited    have had their reply, and have ended or are parked for the next round
//   awaited to unsent  are on the wire, the last perhaps in part; some may have ended by deadline
//   unsent to tail     have not been sent in this round
#pragma once

#include "core/status.h"
#include "net/client/dibs.h"
#include "net/client/repeat.h"

struct pending {
    const struct command *command;
    dibs_callback *callback;
    void *context;
    uint64_t deadline_ms;
    uint64_t position; // of its frame, among all the bytes ever queued
    uint32_t size;
    uint32_t reply_count;
    bool ended;    // its callback has run
    bool parked;   // the daemon turned it away in this round
    bool in_doubt; // an attempt may have taken effect
    bool has_footprint;
};

struct queue {
    struct pending *ring;
    struct footprint *footprints; // beside the ring, and filled in when first asked for
    uint64_t ring_mask;
    size_t capacity;
    uint64_t head, awaited, unsent, tail;
    char *bytes;
    uint64_t base, written, end; // the positions of bytes[0], the next to send and the next free
};

MUST_CHECK bool queue_open(struct queue *queue, size_t capacity);
void queue_close(struct queue *queue);

static inline struct pending *queue_at(const struct queue *queue, uint64_t number)
{
    return &queue->ring[number & queue->ring_mask];
}

// Valid until the next queue_add or queue_sweep.
static inline char *queue_frame(const struct queue *queue, const struct pending *pending)
{
    return queue->bytes + (pending->position - queue->base);
}

static inline bool queue_is_full(const struct queue *queue)
{
    return queue->tail - queue->head == queue->capacity;
}

// Adds a blank request with room for its frame. NULL if there is none.
struct pending *queue_add(struct queue *queue, size_t size);

const struct footprint *queue_footprint(struct queue *queue, uint64_t number);

// What is left to send: everything, or only the rest of a request that has been begun.
struct text queue_output(const struct queue *queue, bool begun_only);
void queue_mark_sent(struct queue *queue, size_t size);

// The request that the next reply belongs to. NULL if none has been sent whole.
struct pending *queue_awaited(const struct queue *queue);

// Counts that reply, and frees the places of the oldest requests that have ended.
void queue_mark_replied(struct queue *queue);

// Takes the unsent requests that have ended out of the queue, so that they are never sent.
void queue_sweep(struct queue *queue);

// Starts a new round, in which every request that has not ended is unsent.
void queue_rewind(struct queue *queue);
