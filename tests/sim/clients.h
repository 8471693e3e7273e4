// The callers. They contend for a few names, repeat their calls early and late, route by stale
// maps, and note every answer for the model.
#pragma once

#include "core/ranges/territory.h"

// They call until the calm.
void clients_begin(void);

void clients_look_up_all(void);
// Once that has been answered: checks every history, and returns the names and reservations.
struct tally clients_check(void);
