#include "net/guard.h"

#include "core/access/rights.h"

#include <stdio.h>

#define REFUSE(status, ...) (codec_error(codec->dialect, reply, status, __VA_ARGS__), false)

static void log_in(struct codec *codec, struct text secret, struct buffer *reply)
{
    if (!pass_log_in(&codec->pass, secret)) {
        codec_error(codec->dialect, reply, STATUS_NOAUTH, "%s", pass_problem(&codec->pass));
        return;
    }
    const struct token *token = codec->pass.token;
    char json[2 * LIMIT_NAMESPACE]; // a label needs no escapes
    (void)snprintf(json, sizeof json, "{\"label\":\"%s\",\"role\":\"%s\"}", token->label,
                   role_word(token->role));
    codec_json(codec->dialect, reply, text_of(json));
}

static bool is_in_scope(const struct token *token, enum reach reach, const struct call *call)
{
    struct text space = call_text(call, FIELD_NAMESPACE);
    switch (reach) {
    case REACH_NAMES:
        for (size_t i = 0; i < min_u64(call->name_count, LIMIT_NAMES_READ); i++)
            if (!rights_cover(token, call->names[i].space))
                return false;
        return true;
    case REACH_NAMESPACE:
        return rights_touch(token, space) && rights_cover(token, space);
    case REACH_POLICY:
        return !call_has(call, FIELD_NAMESPACE) || rights_touch(token, space);
    case REACH_FILTER:
        return rights_cover_filter(token, call_text(call, FIELD_SETTINGS));
    case REACH_NODE:
        break;
    }
    return false;
}

// It comes before any namespace is looked up, so that a refusal does not tell which exist.
bool guard_examine(struct codec *codec, const struct call *call, struct buffer *reply)
{
    const struct pass *pass = &codec->pass;
    const struct command *command = call->command;
    if (command->op == OP_LOGIN) {
        log_in(codec, call->texts[FIELD_SECRET], reply);
        return false;
    }
    if (pass->barred)
        return REFUSE(STATUS_NOAUTH, "%s", pass_problem(pass));
    struct right right = right_of(command->op);
    bool forced = call_has(call, FIELD_FORCE);
    enum role needed = forced ? ROLE_ADMIN : right.role;
    if (pass->token->role < needed)
        return REFUSE(STATUS_NOPERM, "%s needs the role %s, and the token '%s' has %s",
                      forced ? "FORCE" : command->name, role_word(needed), pass->token->label,
                      role_word(pass->token->role));
    if (pass_is_scoped(pass) && !is_in_scope(pass->token, right.reach, call))
        return REFUSE(STATUS_NOPERM, "this %s reaches beyond the scopes of the token '%s'",
                      command->name, pass->token->label);
    return true;
}
