// Which requests may be sent again, what a repeat's answer is worth, and which requests must keep
// their order. Any thread.
//
// These rules are asked only after a fault, and cost a healthy pipeline nothing. They go by the
// command table, and take a command that they know nothing else of for one that must not be
// repeated.
#pragma once

#include "core/command.h"
#include "core/status.h"
#include "net/client/sketch.h"

enum {
    FOOTPRINT_SKETCHES = 4,
};

// What a request touches.
struct footprint {
    const struct command *command;
    struct sketch names[FOOTPRINT_SKETCHES]; // the last stands for any further names too
    unsigned name_count;
    uint64_t owner_hash;
    bool pinned; // to one holding of the name, by an id
    bool keyed;
    bool only_asks; // though its command can change things
};

struct footprint repeat_footprint(const struct command *command, struct text frame);

// Whether it matters that an attempt took effect. IDs that nobody heard of are only lost.
static inline bool repeat_has_effect(const struct command *command)
{
    return command->changes && command->reply != REPLY_IDS;
}

// Why a request that may have taken effect is not to be sent again, or NULL if it can be (P3).
const char *repeat_risk(const struct footprint *request);

// Whether a repeat's answer holds for the attempts before it as well (P4).
bool repeat_answer_stands(const struct footprint *request, enum status status);

// Whether a run of requests with this command, sent again in order, comes out as it did before.
bool repeat_can_rerun(const struct command *command);

// Whether the outcome may depend on which of the two comes first.
bool repeat_order_matters(const struct footprint *a, const struct footprint *b);
