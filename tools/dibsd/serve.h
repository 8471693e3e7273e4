// `dibsd serve`: the one place that wires the store to the network.
#pragma once

#include "tools/dibsd/options.h"

// On the main thread, before there is another. Returns once the daemon has stopped.
MUST_CHECK enum status serve(const struct options *options, struct fault *fault);
