// The command line's verbs and options, each declared once for both parsing and --help.
#pragma once

#include "core/command.h"
#include "core/status.h"
#include "net/client/dibs.h"

enum exit_code {
    EXIT_YES = 0,
    EXIT_NO = 1,
    EXIT_WRONG = 2,
    EXIT_UNKNOWN = 3,
};

enum option_id {
    OPTION_SERVER,
    OPTION_NAMESPACE,
    OPTION_TIMEOUT,
    OPTION_FILE,
    OPTION_EACH,
    OPTION_ID,
    OPTION_AFTER,
    OPTION_EPOCH,
    OPTION_BITS,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_END,
};

#define OPTION_BIT(option) (1U << (option))

struct option_info {
    const char *name;
    const char *value; // what its value is called; NULL if it has none
    const char *help;
    enum field field; // that it sets; a verb takes the option if its command takes the field
    char letter;
    bool common; // to every verb
};

extern const struct option_info option_table[OPTION_END];

struct invocation;

// What the command table says of a verb's `op` is not said again here.
struct verb {
    const char *name;
    const char *subname;
    const char *operands; // in place of the command's
    const char *summary;  // likewise
    const char *details;
    enum exit_code (*run)(const struct invocation *invocation);
    enum op op;       // 0 if it needs no daemon
    unsigned needs;   // the OPTION_BITs that choose it over an earlier verb of the same name
    unsigned options; // those that it takes besides
};

extern const struct verb verb_table[]; // ended by one with no name

bool verb_takes(const struct verb *verb, enum option_id option);

struct invocation {
    const struct verb *verb;         // NULL if none was named
    const char *options[OPTION_END]; // NULL if not given; "" for one that has no value
    char **operands;
    size_t operand_count;
};

// Reorders `argv`, and keeps pointers into it. Sets every option that it can, even if it fails.
MUST_CHECK enum status invocation_parse(struct invocation *invocation, int argc, char **argv,
                                        struct fault *fault);

// Reads a number from `least` up. `what` names it in the fault.
MUST_CHECK enum status invocation_number(const char *what, const char *digits, uint64_t least,
                                         uint64_t *number, struct fault *fault);

// Opens the client that the options describe. `timeout` is the default for --timeout.
MUST_CHECK enum status invocation_connect(const struct invocation *invocation, const char *timeout,
                                          struct dibs **client, struct fault *fault);
