// One run's time, chance and events. All that happens in a run follows from its seed.
#pragma once

#include "core/base.h"
#include "core/clock.h"

#include <stdbool.h>

enum hazard {
    HAZARD_LOSS,   // of a message or its answer
    HAZARD_DELAY,  // so that later messages overtake it
    HAZARD_REPEAT, // of a message
    HAZARD_WRITE,  // to a journal
    HAZARD_READ,   // from RocksDB
    HAZARD_INGESTION,
    HAZARD_MAP_WRITE,
    HAZARD_STALL,     // of a disk, a helper or the news of a map
    HAZARD_FREEZE,    // of a table that is full of cached records, during a move
    HAZARD_BACKLOG,   // of the sweep, so that reservations are found to have run out
    HAZARD_CRASH,     // after any turn
    HAZARD_AMBUSH,    // a crash just after a step of a move or a saga
    HAZARD_PARTITION, // these two are tried now and then
    HAZARD_CLOCK,
    HAZARDS,
};

struct world {
    uint64_t seed;
    uint64_t random;
    uint64_t now_us;
    uint64_t calm_us; // from then on nothing fails
    bool tracing;
    uint64_t odds[HAZARDS]; // one in so many; 0 for never
};

extern struct world world;

void world_begin(uint64_t seed, bool tracing);
void world_end(void);
// Zeroed memory that lasts until the run ends.
void *world_allocate(size_t size);

uint64_t below(uint64_t limit);
bool one_in(uint64_t odds);
// Each order of magnitude is about as likely as the next.
uint64_t roughly(uint64_t least, uint64_t most);
bool strikes(enum hazard hazard);

struct event {
    void (*happen)(void *subject);
    void *subject;
    const uint64_t *life; // unless this is NULL, the event is dropped if that changes meanwhile
};

void world_schedule(uint64_t delay_us, struct event event);
uint64_t world_next_us(void);
void world_step(void);

// Ends the process, and says how to replay the run.
PRINTF_LIKE(1) _Noreturn void world_fail(const char *format, ...);
PRINTF_LIKE(1) void world_trace(const char *format, ...);

#define CHECK(condition, ...) ((condition) ? (void)0 : world_fail(__VA_ARGS__))
#define TRACE(...) (world.tracing ? world_trace(__VA_ARGS__) : (void)0)
