// The result of a run, on standard output.
#pragma once

#include "bench/load/loop.h"

// Both forms are made from one JSON document, so they cannot disagree.
MUST_CHECK enum status report_print(const struct plan *plan, const struct tally *tally,
                                    bool as_json, struct fault *fault);
