// Google Benchmark, for benchmarks written in C. One thread.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

struct micro;

// Sets up, does `batch` operations after each true micro_next, and cleans up.
typedef void micro_function(struct micro *micro, const void *argument);

void micro_add(const char *name, micro_function *function, const void *argument);

// Runs what was added, by Google Benchmark's flags. Returns the exit code.
int micro_main(int count, char **words);

// Times are reported for one operation, not for a batch.
bool micro_next(struct micro *micro, size_t batch);

// Stop and start the clock, at a cost of some hundred nanoseconds.
void micro_pause(struct micro *micro);
void micro_resume(struct micro *micro);

#ifdef __cplusplus
}
#endif

// Makes the compiler work out a number or pointer that nothing else uses, and finish its stores.
#define MICRO_KEEP(value) __asm__ volatile("" : : "r"(value) : "memory")
