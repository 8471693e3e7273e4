// The command table: what each command takes and gives. Both codecs, COMMAND and the command
// line's help are derived from it. Constant, so any thread may read it.
#pragma once

#include "core/text.h"

// The values are the binary protocol's opcodes, and never change.
enum op {
    OP_CLAIM = 1,
    OP_RELEASE = 2,
    OP_OWNER = 3,
    OP_LOOKUP = 4,
    OP_AVAILABLE = 5,
    OP_NEXTID = 6,
    OP_STATUS = 7,
    OP_ACCEPTCLOCK = 8,
    OP_RESERVE = 9,
    OP_CONFIRM = 10,
    OP_CANCEL = 11,
    OP_MCLAIM = 12,
    OP_MRESERVE = 13,
    OP_MCONFIRM = 14,
    OP_MCANCEL = 15,
    OP_MRELEASE = 16,
    OP_SWAP = 17,
    OP_TRANSFER = 18,
    OP_CLAIMSUFFIX = 19,
    OP_NSCREATE = 20,
    OP_NSSET = 21,
    OP_NSLIST = 22,
    OP_TOPCLIENTS = 23,
    OP_RANGES = 24,
    OP_WHERE = 25,
    OP_SPLIT = 26,
    OP_MERGE = 27,
    OP_MOVE = 28,
    OP_CANCELMOVE = 29,
    OP_REBALANCE = 30,
    OP_DEDICATE = 31,
    OP_BALANCER = 32,
    OP_AUDIT = 33,
    OP_JOBS = 34,
    OP_TOP = 35,
    OP_QUARANTINE = 36,
    OP_QUARANTINERANGE = 37,
    OP_INSPECT = 38,
    OP_CHOOSE = 39,
    OP_LIFT = 40,
    OP_LIFTRANGE = 41,
    OP_IMPORT = 42,
    OP_ERASE = 43,
    OP_CLOSE = 44,
    OP_OPEN = 45,
    OP_EXPORT = 46,
    OP_PURGE = 47,
    OP_BACKUP = 48,
    OP_LOGIN = 49,
    OP_TOKENCREATE = 50,
    OP_TOKENLIST = 51,
    OP_TOKENREVOKE = 52,
    OP_END,
};

// The values are the binary protocol's field tags, and never change.
enum field {
    FIELD_NONE = 0,
    FIELD_NAMESPACE = 1,
    FIELD_NAME = 2,
    FIELD_OWNER = 3,
    FIELD_ID = 4,
    FIELD_COUNT = 5,
    FIELD_AFTER = 6,
    FIELD_WHY = 7,
    FIELD_TTL = 8,
    FIELD_CLIENT = 9,
    FIELD_KEY = 10,
    FIELD_FORCE = 11,
    FIELD_TO = 12,
    FIELD_DIGITS = 13,
    FIELD_SETTINGS = 14,
    FIELD_START = 15,
    FIELD_SHARD = 16,
    FIELD_RATE = 17,
    FIELD_DRYRUN = 18,
    FIELD_JOB = 19,
    FIELD_MODE = 20,
    FIELD_UNTIL = 21,
    FIELD_PATH = 22,
    FIELD_SECRET = 23,
    FIELD_LABEL = 24,
    FIELD_END,
    // In replies only.
    FIELD_MESSAGE = 128,
    FIELD_REASON = 129,
    FIELD_STATE = 130,
    FIELD_FLAGS = 131,
    FIELD_IDS = 132,
    FIELD_JSON = 133,
    FIELD_INDEX = 134,
    FIELD_EXPIRES_AT = 135,
    FIELD_WAIT = 136,
    FIELD_CHANGED = 137,
    FIELD_DIGEST = 138,
};

#define FIELD_BIT(field) (1U << (field))

enum field_type {
    TYPE_TEXT,
    TYPE_NUMBER,
    TYPE_SWITCH, // has no value
};

struct field_info {
    const char *label;   // what its value is called in a usage line
    const char *keyword; // what comes before it in RESP, where it is an option
    enum field_type type;
};

extern const struct field_info field_table[FIELD_END];

// A name's state. The values are the binary protocol's and the store's.
enum name_state {
    NAME_FREE = 0,
    NAME_CLAIMED = 1,
    NAME_RESERVED = 2,
    NAME_COOLING = 3, // never shown
};

const char *name_state_word(enum name_state state);

enum reply_shape {
    REPLY_ID,
    REPLY_FLAG,
    REPLY_OWNER,
    REPLY_RECORD,
    REPLY_FLAGS,
    REPLY_IDS,
    REPLY_ID_EACH, // of the names
    REPLY_NAME_AND_ID,
    REPLY_CHANGED, // whether it was new, or stood already
    REPLY_REPORT,  // JSON
};

// Which shards a command goes to.
enum route {
    ROUTE_BY_NAME,
    ROUTE_HOME, // the connection's own, so that its IDs keep rising
    ROUTE_ALL,
    ROUTE_STEWARD, // none: it is about the node as a whole
};

// How RESP spells a command's names.
enum name_list {
    NAMES_FIXED,    // as in its arguments
    NAMES_TRAILING, // any number more follow its arguments
    NAMES_COUNTED,  // in place of "ns name": a count, and that many such pairs
};

// What a command does to each of its names.
enum step {
    STEP_READ,
    STEP_CLAIM,
    STEP_RESERVE,
    STEP_CONFIRM,
    STEP_CANCEL,
    STEP_RELEASE,
    STEP_TRANSFER,
    STEP_RESPELL, // SWAP, where both spellings are one name
    STEP_MARK_SUFFIX,
    STEP_IMPOSE, // an operator's choice of holder
    STEP_IMPORT,
    STEP_ERASE,
    STEP_RECALL, // a repeat of a keyed reservation
};

struct command {
    const char *name;
    const char *summary;
    const char *syntax; // of its arguments, where their labels do not say it
    enum op op;
    enum route route;
    enum reply_shape reply;
    enum step step;
    enum name_list name_list;
    enum field arguments[5]; // required, in RESP's order, ended by FIELD_NONE
    enum field optional;     // may follow them, with no keyword
    unsigned options;        // the FIELD_BITs of those that follow a keyword
    unsigned most_names;
    bool changes; // if not, a name that cannot exist is simply not there
};

// How many names a call must have.
unsigned command_least_names(const struct command *command);

// NULL if there is none.
const struct command *command_by_op(unsigned op);
const struct command *command_by_name(struct text name);

// Writes how a command is spelled in RESP: "RELEASE ns name owner [ID id]".
enum {
    COMMAND_USAGE_SIZE = 128
};
const char *command_usage(const struct command *command, char usage[COMMAND_USAGE_SIZE]);
