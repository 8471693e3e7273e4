// The reference: what the commands would do on one machine that takes them one at a time. A history
// is right if some order of its calls, each at a moment between its start and its end, gives every
// answer that was seen (P1-P6). It shares no logic with the rules.
#pragma once

#include "core/command.h"
#include "core/status.h"

enum {
    GROUP_NAMES = 4, // no call has names of two groups, so each group has a history of its own
    GROUP_KEYS = 64,
    HISTORY_MOST = 256,
};

enum outcome {
    OUTCOME_OPEN,
    OUTCOME_TOLD,
    OUTCOME_UNKNOWN, // it may have taken effect before its end
    OUTCOME_NONE,
};

struct part {
    unsigned name; // within the group
    enum step step;
    // The answer.
    bool agreed;
    uint64_t id;
    enum name_state state; // of a lookup, as is the next
    char holder;
};

struct call {
    enum op op;
    char owner;
    char to;
    unsigned key; // from 1; 0 for none
    uint64_t ttl_ms;
    unsigned part_count;
    struct part parts[GROUP_NAMES]; // in the caller's order

    enum outcome outcome;
    uint64_t start; // these two count the starts and ends of all calls
    uint64_t end;
    uint64_t sent_us;
    uint64_t earliest_ms; // bounds on the clock that decided it
    uint64_t latest_ms;
};

struct history {
    size_t count;
    struct call calls[HISTORY_MOST]; // by their starts
};

// NULL if the history is right. Otherwise the call that no order gets past.
const struct call *model_refute(const struct history *history);

static inline bool step_gives_up(enum step step)
{
    return step == STEP_RELEASE || step == STEP_CANCEL;
}

// Whether the answer was yes. Giving up several names is, if any of them is given up.
bool call_is_agreed(const struct call *call);
