// Looks inside the nodes: to see that no hash has two owners, to count what has been reached, and
// to crash them just as they take a step.
#pragma once

#include "tests/sim/node.h"

void watch_begin(void);
void watch_turn(struct node *node);
void watch_crash(struct node *node);
void watch_map(const struct map *map);

bool watch_has_moved(uint64_t hash);
// NULL if all is at rest, and else what is not.
const char *watch_unrest(void);
