// The settings of NSCREATE and NSSET. Slow; any thread.
#pragma once

#include "core/names/draft.h"

// `settings` is a JSON object, or empty.
MUST_CHECK enum status settings_apply(struct draft *draft, const struct folder *folder,
                                      enum catalog_change change, struct text settings,
                                      struct fault *fault);
