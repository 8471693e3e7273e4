// The command line as it was typed, and the verbs, each declared once for both parsing and --help.
#pragma once

#include "core/status.h"
#include "net/client/dibs.h"
#include "tools/dibs/options.h"

enum exit_code {
    EXIT_YES = 0,
    EXIT_NO = 1,
    EXIT_WRONG = 2,
    EXIT_UNKNOWN = 3,
};

struct invocation;
struct report;

// What the command table says of a verb's `op` is not said again here.
struct verb {
    const char *heading; // in the list of commands, of this verb and those after it
    const char *name;
    const char *subname;
    const char *operands; // in place of the command's
    const char *summary;  // likewise
    const char *details;
    const char *list; // the key of its flags in JSON, or of the rows that its report is shown as
    enum exit_code (*run)(const struct invocation *invocation); // verb_ask if NULL
    enum exit_code (*show)(struct report *report); // verb_ask's report; report_show if NULL
    enum op op;                                    // 0 if it needs no daemon
    bool ns_operand;                               // it takes namespaces as operands, and no -n
    bool bare;        // having no operand chooses it over an earlier verb of the same name
    uint64_t needs;   // the OPTION_BITs that choose it over an earlier verb of the same name
    uint64_t options; // those that it takes besides; their fields are then no operands
    uint64_t shuns;   // those that it would take, but that would mislead
};

extern const struct verb verb_table[]; // ended by one with no name

bool verb_takes(const struct verb *verb, enum option_id option);

// Whether one of its command's arguments is an operand, and no option.
bool verb_has_operand(const struct verb *verb, enum field field);

struct invocation {
    const struct verb *verb;         // NULL if none was named
    const char *options[OPTION_END]; // NULL if not given; "" for one that has no value
    bool has_subname;                // it was typed, which --help does not need
    char **operands;
    size_t operand_count;
};

// Reorders `argv`, and keeps pointers into it. Sets every option that it can, even if it fails.
MUST_CHECK enum status invocation_parse(struct invocation *invocation, int argc, char **argv,
                                        struct fault *fault);

// Reads a number from `least` up. `what` names it in the fault.
MUST_CHECK enum status invocation_number(const char *what, const char *digits, uint64_t least,
                                         uint64_t *number, struct fault *fault);

// Reads a time that is not 0.
MUST_CHECK enum status invocation_duration(const char *what, const char *duration, uint64_t *ms,
                                           struct fault *fault);

// Reads NODE/SHARD or SHARD.
MUST_CHECK enum status invocation_place(const char *what, const char *place, uint64_t *shard,
                                        struct fault *fault);

// Opens the client that the options describe. `timeout` is the default for --timeout.
MUST_CHECK enum status invocation_connect(const struct invocation *invocation, const char *timeout,
                                          struct dibs **client, struct fault *fault);
