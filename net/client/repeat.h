// Which requests may be sent again, and which must keep their order. Any thread.
//
// The client cannot fold names, so it knows only that two names differ or that they may be one.
// These rules are asked only after a fault, and cost a healthy pipeline nothing.
#pragma once

#include "core/command.h"

// What a request touches. Two may share a name unless they differ in a bit that both know.
struct footprint {
    const struct command *command;
    uint64_t name_bits;
    uint64_t name_known;
    uint64_t owner_hash;
    bool pinned; // to one holding of the name, by an id
};

struct footprint repeat_footprint(const struct command *command, struct text frame);

// Whether the command gives a name up, so that a repeat of a success is answered with "no".
static inline bool repeat_gives_up(const struct command *command)
{
    return command->changes && (command->reply == REPLY_FLAG || command->reply == REPLY_FLAGS);
}

// Whether a request that may have taken effect can be sent again (P3). An unpinned RELEASE cannot:
// it would free a claim that its owner has made since.
static inline bool repeat_is_harmless(const struct footprint *request)
{
    return !repeat_gives_up(request->command) || request->pinned;
}

// Whether the outcome may depend on which of the two comes first.
static inline bool repeat_order_matters(const struct footprint *a, const struct footprint *b)
{
    if ((a->name_bits ^ b->name_bits) & a->name_known & b->name_known)
        return false;
    if (a->command->most_names == 0 || b->command->most_names == 0)
        return false;
    if (a->command == b->command && a->command->op == OP_CLAIM)
        return a->owner_hash != b->owner_hash;
    return a->command->changes || b->command->changes;
}
