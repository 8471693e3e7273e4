// dibsd restore and dibsd check, which work on files that no daemon is serving.
#pragma once

#include "tools/dibsd/options.h"

MUST_CHECK enum status rescue_restore(const struct options *options, struct fault *fault);
MUST_CHECK enum status rescue_check(const struct options *options, struct fault *fault);
