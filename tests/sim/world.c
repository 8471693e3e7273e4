#include "tests/sim/world.h"

#include "core/list.h"
#include "core/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    EVENTS_MOST = 4096
};

struct world world;

static struct list blocks;
static size_t due_count;
static struct due {
    uint64_t at_us;
    uint64_t life;
    struct event event;
} dues[EVENTS_MOST]; // the next one last

// Each run has only some of the hazards, or the worst would hide what the others can do.
void world_begin(uint64_t seed, bool tracing)
{
    static const uint64_t odds[HAZARDS][2] = {
        [HAZARD_LOSS] = {10, 500},    [HAZARD_DELAY] = {10, 500},   [HAZARD_REPEAT] = {5, 200},
        [HAZARD_WRITE] = {200, 3000}, [HAZARD_READ] = {40, 1000},   [HAZARD_INGESTION] = {5, 50},
        [HAZARD_MAP_WRITE] = {5, 50}, [HAZARD_STALL] = {10, 300},   [HAZARD_FREEZE] = {4, 100},
        [HAZARD_BACKLOG] = {1, 1},    [HAZARD_CRASH] = {500, 5000}, [HAZARD_AMBUSH] = {4, 40},
        [HAZARD_PARTITION] = {5, 50}, [HAZARD_CLOCK] = {2, 20},
    };
    world = (struct world){.seed = seed, .random = seed, .tracing = tracing};
    world.random = random_next(&world.random);
    for (enum hazard hazard = 0; hazard < HAZARDS; hazard++)
        world.odds[hazard] = one_in(2) ? 0 : roughly(odds[hazard][0], odds[hazard][1]);
}

void world_end(void)
{
    for (void *block; (block = list_pop(&blocks)) != NULL;)
        free(block);
    due_count = 0;
}

void *world_allocate(size_t size)
{
    struct link *block = allocate_zeroed(1, sizeof *block + size);
    list_push(&blocks, block);
    return block + 1;
}

uint64_t below(uint64_t limit)
{
    return (uint64_t)((__uint128_t)random_next(&world.random) * limit >> 64);
}

bool one_in(uint64_t odds)
{
    return below(odds) == 0;
}

uint64_t roughly(uint64_t least, uint64_t most)
{
    uint64_t low = least << below((uint64_t)(64 - __builtin_clzll(most / least)));
    return min_u64(low + below(low), most);
}

bool strikes(enum hazard hazard)
{
    return world.now_us < world.calm_us && world.odds[hazard] != 0 && one_in(world.odds[hazard]);
}

void world_schedule(uint64_t delay_us, struct event event)
{
    CHECK(due_count < EVENTS_MOST, "P8: messages or tasks pile up without limit");
    uint64_t at_us = world.now_us + delay_us;
    size_t place = due_count++;
    for (; place > 0 && dues[place - 1].at_us <= at_us; place--)
        dues[place] = dues[place - 1];
    dues[place] = (struct due){at_us, event.life == NULL ? 0 : *event.life, event};
}

uint64_t world_next_us(void)
{
    return due_count == 0 ? NEVER : dues[due_count - 1].at_us;
}

void world_step(void)
{
    struct due due = dues[--due_count];
    world.now_us = max_u64(world.now_us, due.at_us);
    if (due.event.life == NULL || *due.event.life == due.life)
        due.event.happen(due.event.subject);
}

static void print_line(const char *format, va_list arguments)
{
    printf("%4ju.%06ju ", (uintmax_t)(world.now_us / US_PER_S),
           (uintmax_t)(world.now_us % US_PER_S));
    vprintf(format, arguments);
    putchar('\n');
}

void world_trace(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
}

void world_fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(format, arguments);
    va_end(arguments);
    printf("seed %ju failed; replay it with `dibs-sim --trace %ju`\n", (uintmax_t)world.seed,
           (uintmax_t)world.seed);
    (void)fflush(stdout);
    _exit(EXIT_FAILURE);
}
