// What each command asks of a token. Any thread.
#pragma once

#include "core/access/tokens.h"
#include "core/command.h"

// What a token with scopes may do with a command.
enum reach {
    REACH_NODE,      // nothing: the command is about the whole node
    REACH_NAMES,     // call it with names that are in scope, or with none
    REACH_NAMESPACE, // call it on a namespace that is wholly in scope
    REACH_POLICY,    // call it on a namespace that it has any part of, or on none
    REACH_FILTER,    // call it with settings whose `namespace` is in scope
};

struct right {
    enum role role;
    enum reach reach;
};

// A command that was given no right is for an admin of the whole node.
struct right right_of(enum op op);

// `space` is "users" or "users/acme", as it was sent.
bool rights_cover(const struct token *token, struct text space);
bool rights_touch(const struct token *token, struct text space);
bool rights_cover_filter(const struct token *token, struct text settings);

// For a token with scopes: a report without the lists that could tell of other tenants. For free().
char *rights_redact(const char *report);
