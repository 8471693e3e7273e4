#include "core/access/pass.h"

static void settle(struct pass *pass)
{
    bool needs_token = pass->login != LOGIN_NOT_TRIED || pass->remote || pass->tokens->count > 0;
    pass->barred = needs_token && pass->token == NULL;
    pass->limited = pass->barred || pass_is_scoped(pass) ||
                    (pass->token != NULL && pass->token->role < ROLE_ADMIN);
}

void pass_review(struct pass *pass, const struct tokens *tokens)
{
    pass->tokens = tokens;
    pass->generation = tokens->generation;
    if (pass->login == LOGIN_ACCEPTED) {
        pass->token = tokens_by_id(tokens, pass->token_id);
        pass->login = pass->token != NULL ? LOGIN_ACCEPTED : LOGIN_REVOKED;
    }
    settle(pass);
}

bool pass_log_in(struct pass *pass, struct text secret)
{
    pass->token = tokens_match(pass->tokens, secret);
    pass->token_id = pass->token != NULL ? pass->token->id : 0;
    pass->login = pass->token != NULL ? LOGIN_ACCEPTED : LOGIN_REFUSED;
    settle(pass);
    return pass->token != NULL;
}

const char *pass_problem(const struct pass *pass)
{
    if (pass->login == LOGIN_REVOKED)
        return "this connection's token has been revoked";
    if (pass->login == LOGIN_REFUSED)
        return "the token is wrong, or has been revoked";
    return "a token is needed; present one with AUTH or LOGIN, or set DIBS_TOKEN for dibs";
}
