// What the runs have reached. A set of runs that misses something has shown nothing about it.
#pragma once

#include <stdbool.h>

// A situation is named by two constant strings, such as "crash while" and "sealed".
void reach(const char *what, const char *detail);

// Prints the counts. False if any situation that is required was never reached.
bool coverage_report(void);
