#include "core/command.h"

#include "core/limits.h"

const struct field_info field_table[FIELD_END] = {
    [FIELD_NAMESPACE] = {"ns", NULL, TYPE_TEXT},  [FIELD_NAME] = {"name", NULL, TYPE_TEXT},
    [FIELD_OWNER] = {"owner", NULL, TYPE_TEXT},   [FIELD_ID] = {"id", "ID", TYPE_NUMBER},
    [FIELD_COUNT] = {"count", NULL, TYPE_NUMBER}, [FIELD_AFTER] = {"id", "AFTER", TYPE_NUMBER},
    [FIELD_WHY] = {"why", "WHY", TYPE_SWITCH},
};

// In the order of their opcodes.
static const struct command commands[OP_END - 1] = {
    {
        .name = "CLAIM",
        .summary = "Take a name for good.",
        .op = OP_CLAIM,
        .reply = REPLY_ID,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_OWNER},
        .options = FIELD_BIT(FIELD_WHY),
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "RELEASE",
        .summary = "Give up a name that the owner holds.",
        .op = OP_RELEASE,
        .reply = REPLY_FLAG,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_OWNER},
        .options = FIELD_BIT(FIELD_ID),
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "OWNER",
        .summary = "Tell who has claimed a name.",
        .op = OP_OWNER,
        .reply = REPLY_OWNER,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME},
        .most_names = 1,
    },
    {
        .name = "LOOKUP",
        .summary = "Show a name's spelling, owner, id and state.",
        .op = OP_LOOKUP,
        .reply = REPLY_RECORD,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME},
        .most_names = 1,
    },
    {
        .name = "AVAILABLE",
        .summary = "Tell whether a stranger's claim would succeed now. Advice only.",
        .op = OP_AVAILABLE,
        .reply = REPLY_FLAGS,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME},
        .most_names = LIMIT_NAMES_READ,
    },
    {
        .name = "NEXTID",
        .summary = "Hand out fresh Snowflake IDs, rising.",
        .op = OP_NEXTID,
        .route = ROUTE_HOME,
        .reply = REPLY_IDS,
        .optional = FIELD_COUNT,
        .options = FIELD_BIT(FIELD_AFTER),
        .changes = true,
    },
    {
        .name = "STATUS",
        .summary = "Report the count of names, the clock and the health of each shard.",
        .op = OP_STATUS,
        .route = ROUTE_ALL,
        .reply = REPLY_REPORT,
    },
    {
        .name = "ACCEPTCLOCK",
        .summary = "Accept a leap of the wall clock that is being held off.",
        .op = OP_ACCEPTCLOCK,
        .route = ROUTE_ALL,
        .reply = REPLY_REPORT,
        .changes = true,
    },
};

const char *name_state_word(enum name_state state)
{
    return state == NAME_CLAIMED ? "claimed" : "free";
}

const struct command *command_by_op(unsigned op)
{
    return op >= 1 && op < OP_END ? &commands[op - 1] : NULL;
}

const struct command *command_by_name(struct text name)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (text_is_word(name, commands[i].name))
            return &commands[i];
    return NULL;
}

static char *append(char *end, const char *before, const char *word, const char *after)
{
    return stpcpy(stpcpy(stpcpy(end, before), word), after);
}

const char *command_usage(const struct command *command, char usage[COMMAND_USAGE_SIZE])
{
    char *end = stpcpy(usage, command->name);
    for (const enum field *field = command->arguments; *field != FIELD_NONE; field++)
        end = append(end, " ", field_table[*field].label, "");
    if (command->most_names > 1)
        end = stpcpy(end, " [name...]");
    if (command->optional != FIELD_NONE)
        end = append(end, " [", field_table[command->optional].label, "]");
    for (unsigned field = 1; field < FIELD_END; field++) {
        const struct field_info *info = &field_table[field];
        if (!(command->options & FIELD_BIT(field)))
            continue;
        end = append(end, " [", info->keyword, info->type == TYPE_SWITCH ? "]" : "");
        if (info->type != TYPE_SWITCH)
            end = append(end, " ", info->label, "]");
    }
    return usage;
}
