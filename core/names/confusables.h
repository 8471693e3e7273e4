// Makes a table of skeletons from the confusables of the ICU that is loaded. Slow; any thread.
#pragma once

#include "core/names/fold.h"
#include "core/names/skeleton.h"

MUST_CHECK enum status confusables_tabulate(const struct folder *folder,
                                            struct skeletons **skeletons, struct fault *fault);
