// A namespace's settings, from their options. The daemon is the judge of the values.
#pragma once

#include "tools/dibs/invocation.h"

// Gives a JSON object for free(), or leaves `document` alone if no setting was given.
MUST_CHECK enum status settings_read(const struct invocation *invocation, char **document,
                                     struct fault *fault);
