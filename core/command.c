#include "core/command.h"

#include "core/limits.h"

const struct field_info field_table[FIELD_END] = {
    [FIELD_NAMESPACE] = {"ns", NULL, TYPE_TEXT},
    [FIELD_NAME] = {"name", NULL, TYPE_TEXT},
    [FIELD_OWNER] = {"owner", NULL, TYPE_TEXT},
    [FIELD_ID] = {"id", "ID", TYPE_NUMBER},
    [FIELD_COUNT] = {"count", NULL, TYPE_NUMBER},
    [FIELD_AFTER] = {"id", "AFTER", TYPE_NUMBER},
    [FIELD_WHY] = {"why", "WHY", TYPE_SWITCH},
    [FIELD_TTL] = {"ttl-ms", NULL, TYPE_NUMBER},
    [FIELD_CLIENT] = {"client", "CLIENT", TYPE_TEXT},
    [FIELD_KEY] = {"key", "KEY", TYPE_TEXT},
    [FIELD_FORCE] = {"force", "FORCE", TYPE_SWITCH},
    [FIELD_TO] = {"to", NULL, TYPE_TEXT},
    [FIELD_DIGITS] = {"digits", "DIGITS", TYPE_NUMBER},
    [FIELD_SETTINGS] = {"settings", NULL, TYPE_TEXT},
    [FIELD_START] = {"start", NULL, TYPE_TEXT},
    [FIELD_SHARD] = {"shard", NULL, TYPE_NUMBER},
    [FIELD_RATE] = {"rate", "RATE", TYPE_NUMBER},
    [FIELD_DRYRUN] = {"dryrun", "DRYRUN", TYPE_SWITCH},
    [FIELD_JOB] = {"job", NULL, TYPE_NUMBER},
    [FIELD_MODE] = {"on|off", NULL, TYPE_TEXT},
    [FIELD_UNTIL] = {"unix-ms", "UNTIL", TYPE_NUMBER},
    [FIELD_PATH] = {"folder", NULL, TYPE_TEXT},
    [FIELD_SECRET] = {"token", NULL, TYPE_TEXT},
    [FIELD_LABEL] = {"label", NULL, TYPE_TEXT},
};

#define CHANGE_OPTIONS (FIELD_BIT(FIELD_KEY) | FIELD_BIT(FIELD_WHY) | FIELD_BIT(FIELD_FORCE))

// In the order of their opcodes.
static const struct command commands[OP_END - 1] = {
    {
        .name = "CLAIM",
        .summary = "Take a name for good.",
        .op = OP_CLAIM,
        .reply = REPLY_ID,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_OWNER},
        .step = STEP_CLAIM,
        .options = CHANGE_OPTIONS,
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "RELEASE",
        .summary = "Give up a name that the owner holds.",
        .op = OP_RELEASE,
        .reply = REPLY_FLAG,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_OWNER},
        .step = STEP_RELEASE,
        .options = CHANGE_OPTIONS | FIELD_BIT(FIELD_ID),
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
        .name_list = NAMES_TRAILING,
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
    {
        .name = "RESERVE",
        .summary = "Hold a name for a while.",
        .op = OP_RESERVE,
        .reply = REPLY_ID,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_OWNER, FIELD_TTL},
        .step = STEP_RESERVE,
        .options = CHANGE_OPTIONS | FIELD_BIT(FIELD_CLIENT),
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "CONFIRM",
        .summary = "Make the owner's live reservation final.",
        .op = OP_CONFIRM,
        .reply = REPLY_ID,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_OWNER},
        .step = STEP_CONFIRM,
        .options = CHANGE_OPTIONS | FIELD_BIT(FIELD_ID),
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "CANCEL",
        .summary = "Give up a reservation, and never a claim.",
        .op = OP_CANCEL,
        .reply = REPLY_FLAG,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_OWNER},
        .step = STEP_CANCEL,
        .options = CHANGE_OPTIONS | FIELD_BIT(FIELD_ID),
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "MCLAIM",
        .summary = "Take several names for good: all of them or none.",
        .op = OP_MCLAIM,
        .reply = REPLY_ID_EACH,
        .arguments = {FIELD_OWNER, FIELD_NAMESPACE, FIELD_NAME},
        .step = STEP_CLAIM,
        .options = CHANGE_OPTIONS,
        .name_list = NAMES_COUNTED,
        .most_names = LIMIT_NAMES_CHANGED,
        .changes = true,
    },
    {
        .name = "MRESERVE",
        .summary = "Hold several names for a while: all of them or none.",
        .op = OP_MRESERVE,
        .reply = REPLY_ID_EACH,
        .arguments = {FIELD_OWNER, FIELD_TTL, FIELD_NAMESPACE, FIELD_NAME},
        .step = STEP_RESERVE,
        .options = CHANGE_OPTIONS | FIELD_BIT(FIELD_CLIENT),
        .name_list = NAMES_COUNTED,
        .most_names = LIMIT_NAMES_CHANGED,
        .changes = true,
    },
    {
        .name = "MCONFIRM",
        .summary = "Make several reservations final: all of them or none.",
        .op = OP_MCONFIRM,
        .reply = REPLY_ID_EACH,
        .arguments = {FIELD_OWNER, FIELD_NAMESPACE, FIELD_NAME},
        .step = STEP_CONFIRM,
        .options = CHANGE_OPTIONS,
        .name_list = NAMES_COUNTED,
        .most_names = LIMIT_NAMES_CHANGED,
        .changes = true,
    },
    {
        .name = "MCANCEL",
        .summary = "Give up whichever of these reservations the owner holds.",
        .op = OP_MCANCEL,
        .reply = REPLY_FLAGS,
        .arguments = {FIELD_OWNER, FIELD_NAMESPACE, FIELD_NAME},
        .step = STEP_CANCEL,
        .options = CHANGE_OPTIONS,
        .name_list = NAMES_COUNTED,
        .most_names = LIMIT_NAMES_CHANGED,
        .changes = true,
    },
    {
        .name = "MRELEASE",
        .summary = "Give up whichever of these names the owner holds.",
        .op = OP_MRELEASE,
        .reply = REPLY_FLAGS,
        .arguments = {FIELD_OWNER, FIELD_NAMESPACE, FIELD_NAME},
        .step = STEP_RELEASE,
        .options = CHANGE_OPTIONS,
        .name_list = NAMES_COUNTED,
        .most_names = LIMIT_NAMES_CHANGED,
        .changes = true,
    },
    {
        .name = "SWAP",
        .summary = "Claim a new name and give up an old one, or neither.",
        .op = OP_SWAP,
        .reply = REPLY_ID,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_NAME, FIELD_OWNER},
        .syntax = "ns old new owner",
        .step = STEP_CLAIM,
        .options = CHANGE_OPTIONS,
        .most_names = 2,
        .changes = true,
    },
    {
        .name = "TRANSFER",
        .summary = "Pass a name on to another owner, without its ever being free.",
        .op = OP_TRANSFER,
        .reply = REPLY_ID,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_OWNER, FIELD_TO},
        .syntax = "ns name from to",
        .step = STEP_TRANSFER,
        .options = CHANGE_OPTIONS | FIELD_BIT(FIELD_ID),
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "CLAIMSUFFIX",
        .summary = "Take a stem with a free number after it, such as stem#4821.",
        .op = OP_CLAIMSUFFIX,
        .reply = REPLY_NAME_AND_ID,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_OWNER},
        .syntax = "ns stem owner",
        .step = STEP_CLAIM,
        .options = CHANGE_OPTIONS | FIELD_BIT(FIELD_DIGITS),
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "NSCREATE",
        .summary = "Make a namespace.",
        .op = OP_NSCREATE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_NAMESPACE},
        .optional = FIELD_SETTINGS,
        .changes = true,
    },
    {
        .name = "NSSET",
        .summary = "Change a namespace's policy.",
        .op = OP_NSSET,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_NAMESPACE, FIELD_SETTINGS},
        .changes = true,
    },
    {
        .name = "NSLIST",
        .summary = "Show the namespaces, or the whole policy of one.",
        .op = OP_NSLIST,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .optional = FIELD_NAMESPACE,
    },
    {
        .name = "TOPCLIENTS",
        .summary = "Show the clients that abandon the most reservations.",
        .op = OP_TOPCLIENTS,
        .route = ROUTE_ALL,
        .reply = REPLY_REPORT,
    },
    {
        .name = "RANGES",
        .summary = "Show the map: each range, its shard and its state.",
        .op = OP_RANGES,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
    },
    {
        .name = "WHERE",
        .summary = "Show the range that has a name.",
        .op = OP_WHERE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME},
        .most_names = 1,
    },
    {
        .name = "SPLIT",
        .summary = "Halve the range that starts at a hash, or else start a new one there.",
        .op = OP_SPLIT,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_START},
        .changes = true,
    },
    {
        .name = "MERGE",
        .summary = "Join a range with its neighbour on the same shard.",
        .op = OP_MERGE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_START},
        .changes = true,
    },
    {
        .name = "MOVE",
        .summary = "Hand a range over to another shard.",
        .op = OP_MOVE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_START, FIELD_SHARD},
        .options = FIELD_BIT(FIELD_RATE),
        .changes = true,
    },
    {
        .name = "CANCELMOVE",
        .summary = "Stop the move or rebalance that is under way, if that is still possible.",
        .op = OP_CANCELMOVE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .changes = true,
    },
    {
        .name = "REBALANCE",
        .summary = "Give every shard an equal share of the hashes.",
        .op = OP_REBALANCE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .options = FIELD_BIT(FIELD_RATE) | FIELD_BIT(FIELD_DRYRUN),
        .changes = true,
    },
    {
        .name = "DEDICATE",
        .summary = "Give a name a range of its own.",
        .op = OP_DEDICATE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME},
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "BALANCER",
        .summary = "Show, or switch, whether ranges are moved by their load.",
        .op = OP_BALANCER,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .optional = FIELD_MODE,
        .changes = true,
    },
    {
        .name = "AUDIT",
        .summary = "Read every stored record, and look for names with two holders.",
        .op = OP_AUDIT,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .changes = true,
    },
    {
        .name = "JOBS",
        .summary = "Show how the recent splits, merges, moves and audits stand.",
        .op = OP_JOBS,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .optional = FIELD_JOB,
    },
    {
        .name = "TOP",
        .summary = "Show the last second's load by shard and range, and its hottest names.",
        .op = OP_TOP,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
    },
    {
        .name = "QUARANTINE",
        .summary = "Set a name aside, so that nothing is answered about it.",
        .op = OP_QUARANTINE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME},
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "QUARANTINERANGE",
        .summary = "Set a range aside, so that nothing is answered about its names.",
        .op = OP_QUARANTINERANGE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_START},
        .changes = true,
    },
    {
        .name = "INSPECT",
        .summary = "Show what every shard has stored about a name.",
        .op = OP_INSPECT,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME},
        .most_names = 1,
    },
    {
        .name = "CHOOSE",
        .summary = "Give a quarantined name to one owner, and delete its other copies.",
        .op = OP_CHOOSE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_OWNER},
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "LIFT",
        .summary = "End a name's quarantine.",
        .op = OP_LIFT,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME},
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "LIFTRANGE",
        .summary = "End the quarantine that starts at a hash.",
        .op = OP_LIFTRANGE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_START},
        .changes = true,
    },
    {
        .name = "IMPORT",
        .summary = "Enter a name from another system's records. It never overwrites.",
        .op = OP_IMPORT,
        .step = STEP_IMPORT,
        .reply = REPLY_CHANGED,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_OWNER},
        .options = FIELD_BIT(FIELD_ID) | FIELD_BIT(FIELD_UNTIL) | FIELD_BIT(FIELD_FORCE) |
                   FIELD_BIT(FIELD_DRYRUN) | FIELD_BIT(FIELD_WHY),
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "ERASE",
        .summary = "Release a name, and forget that this owner ever had it.",
        .op = OP_ERASE,
        .step = STEP_ERASE,
        .reply = REPLY_FLAG,
        .arguments = {FIELD_NAMESPACE, FIELD_NAME, FIELD_OWNER},
        .options = FIELD_BIT(FIELD_KEY) | FIELD_BIT(FIELD_WHY) | FIELD_BIT(FIELD_FORCE),
        .most_names = 1,
        .changes = true,
    },
    {
        .name = "CLOSE",
        .summary = "Stop calling names free, in one namespace or everywhere.",
        .op = OP_CLOSE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .optional = FIELD_NAMESPACE,
        .changes = true,
    },
    {
        .name = "OPEN",
        .summary = "Resume calling names free, in one namespace or everywhere.",
        .op = OP_OPEN,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .optional = FIELD_NAMESPACE,
        .changes = true,
    },
    {
        .name = "EXPORT",
        .summary = "Give a page of the stored names.",
        .op = OP_EXPORT,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .optional = FIELD_SETTINGS,
    },
    {
        .name = "PURGE",
        .summary = "Rewrite the store, so that erased names are in none of its files.",
        .op = OP_PURGE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .changes = true,
    },
    {
        .name = "BACKUP",
        .summary = "Take a backup into a folder on the daemon's machine.",
        .op = OP_BACKUP,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_PATH},
        .changes = true,
    },
    {
        .name = "LOGIN",
        .summary = "Present a token for this connection.",
        .op = OP_LOGIN,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_SECRET},
    },
    {
        .name = "TOKENCREATE",
        .summary = "Make a token, and show it this once.",
        .op = OP_TOKENCREATE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_LABEL},
        .optional = FIELD_SETTINGS,
        .changes = true,
    },
    {
        .name = "TOKENLIST",
        .summary = "Show the tokens, without their secrets.",
        .op = OP_TOKENLIST,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
    },
    {
        .name = "TOKENREVOKE",
        .summary = "End a token, also on the connections that are using it.",
        .op = OP_TOKENREVOKE,
        .route = ROUTE_STEWARD,
        .reply = REPLY_REPORT,
        .arguments = {FIELD_LABEL},
        .changes = true,
    },
};

const char *name_state_word(enum name_state state)
{
    return state == NAME_CLAIMED ? "claimed" : state == NAME_RESERVED ? "reserved" : "free";
}

unsigned command_least_names(const struct command *command)
{
    return command->name_list == NAMES_FIXED ? command->most_names : 1;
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
    bool counted = command->name_list == NAMES_COUNTED;
    if (command->syntax != NULL)
        end = append(end, " ", command->syntax, "");
    else
        for (const enum field *field = command->arguments; *field != FIELD_NONE; field++)
            end = append(end, counted && *field == FIELD_NAMESPACE ? " n " : " ",
                         field_table[*field].label, "");
    if (command->name_list != NAMES_FIXED)
        end = stpcpy(end, counted ? " [ns name...]" : " [name...]");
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
