// Who a connection is: nobody, the bearer of a token, or a neighbour of a store with no tokens. On
// the connection's core.
#pragma once

#include "core/access/tokens.h"

enum pass_login {
    LOGIN_NOT_TRIED,
    LOGIN_ACCEPTED,
    LOGIN_REFUSED,
    LOGIN_REVOKED,
};

struct pass {
    // These two may be followed only in the turn of a pass_renew.
    const struct tokens *tokens;
    const struct token *token;
    uint64_t generation; // of the tokens
    uint64_t token_id;
    enum pass_login login;
    bool remote;  // it needs a token even while there are none
    bool barred;  // it may only log in
    bool limited; // barred, or less than an admin of everything
};

void pass_review(struct pass *pass, const struct tokens *tokens);

static inline void pass_renew(struct pass *pass, const struct tokens *tokens)
{
    if (pass->generation != tokens->generation)
        pass_review(pass, tokens);
}

// A wrong secret bars the connection, so that what was sent behind it never runs as somebody else.
MUST_CHECK bool pass_log_in(struct pass *pass, struct text secret);

// The text of a barred connection's NOAUTH.
const char *pass_problem(const struct pass *pass);

static inline bool pass_is_scoped(const struct pass *pass)
{
    return pass->token != NULL && pass->token->scope_count > 0;
}
