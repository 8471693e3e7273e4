// A policy that is being put together, and the JSON that describes one. Slow; any thread.
#pragma once

#include "core/names/catalog.h"

#include <jansson.h>

struct draft {
    const char *preset;
    struct policy policy; // without its name rules
    uint64_t min_length, max_length;
    json_t *characters; // a string, or NULL for any
    json_t *words;      // an object whose keys are the folded words
};

// From a namespace or, with NULL, from the defaults.
void draft_begin(struct draft *draft, const struct space *space);
void draft_free(struct draft *draft);

// Gives a namespace the draft's policy, which the caller releases.
MUST_CHECK enum status draft_finish(const struct draft *draft, const struct skeletons *skeletons,
                                    struct space *space, struct fault *fault);

// A namespace's policy as users see it and the store keeps it. Unless `whole`, without its lists.
json_t *draft_describe(const struct space *space, bool whole);

// Reads a whole description into a draft of the defaults.
MUST_CHECK bool draft_read_description(struct draft *draft, json_t *description);

// The words for these values, in settings and descriptions alike.
MUST_CHECK bool draft_read_fold(struct draft *draft, struct text word);
MUST_CHECK bool draft_read_rate(struct draft *draft, struct text rate);
void draft_set_characters(struct draft *draft, struct text pattern);

enum {
    DRAFT_RATE_MOST = 1000000000
};
