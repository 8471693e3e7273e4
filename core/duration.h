// Lengths of time as people write them. Any thread. Needs only libc and core/text.c.
#pragma once

#include "core/text.h"

// Reads a whole number and a unit (ms, s, m or min, h, d), such as 15m. Only 0 needs no unit.
MUST_CHECK bool duration_parse(struct text text, uint64_t *ms);

// The length of a unit such as "min", or 0 if it is none.
uint64_t duration_of_unit(struct text unit);

// The unit that is exactly so long, or NULL.
const char *duration_unit_name(uint64_t ms);
