// The command line's options, each declared once for both parsing and --help.
#pragma once

#include "core/command.h"

#define ASK_TIMEOUT "5s"
#define FILE_TIMEOUT "30s"

enum option_id {
    OPTION_SERVER,
    OPTION_TOKEN_FILE,
    OPTION_TLS,
    OPTION_TLS_CA,
    OPTION_TLS_NAME,
    OPTION_NAMESPACE,
    OPTION_TIMEOUT,
    OPTION_FILE,
    OPTION_EACH,
    OPTION_TTL,
    OPTION_CLIENT,
    OPTION_ID,
    OPTION_DIGITS,
    OPTION_KEY,
    OPTION_FORCE,
    OPTION_AFTER,
    OPTION_EPOCH,
    OPTION_BITS,
    OPTION_PRESET,
    OPTION_FOLD,
    OPTION_LOOK_ALIKE,
    OPTION_MIN_LENGTH,
    OPTION_MAX_LENGTH,
    OPTION_CHARACTERS,
    OPTION_RESERVED_WORDS,
    OPTION_RESERVED_WORDS_FILE,
    OPTION_RESERVE_WORDS,
    OPTION_RESERVE_WORDS_FILE,
    OPTION_UNRESERVE_WORDS,
    OPTION_UNRESERVE_WORDS_FILE,
    OPTION_LONGEST_HOLD,
    OPTION_COOL_DOWN,
    OPTION_KEY_LIFE,
    OPTION_RESERVE_RATE,
    OPTION_TO,
    OPTION_RATE,
    OPTION_DRY_RUN,
    OPTION_NO_WAIT,
    OPTION_CANCEL,
    OPTION_ONCE,
    OPTION_RANGE,
    OPTION_INSPECT,
    OPTION_CHOOSE,
    OPTION_LIFT,
    OPTION_FORMAT,
    OPTION_DELIMITER,
    OPTION_ENCODING,
    OPTION_COLUMNS,
    OPTION_NAME_COLUMN,
    OPTION_OWNER_COLUMN,
    OPTION_NAMESPACE_COLUMN,
    OPTION_REPORT,
    OPTION_ID_COLUMN,
    OPTION_EXPIRES_COLUMN,
    OPTION_OWNER,
    OPTION_ROLE,
    OPTION_SCOPES,
    OPTION_JSON,
    OPTION_HELP,
    OPTION_VERSION,
    OPTION_END,
};

#define OPTION_BIT(option) (UINT64_C(1) << (option))
#define OPTION_BITS_FROM(first, last) (2 * OPTION_BIT(last) - OPTION_BIT(first))
_Static_assert(OPTION_END < 64, "a set of options is 64 bits");

// How a value is written, where that is not plain text or a plain number.
enum option_form {
    FORM_PLAIN,
    FORM_DURATION,
    FORM_WORDS,      // between commas
    FORM_WORDS_FILE, // more for the option before it in the table
};

struct option_info {
    const char *name;  // of a setting too
    const char *value; // what its value is called; NULL if it has none
    const char *help;
    enum field field; // that it sets; a verb takes the option if the field is its command's option
    enum option_form form;
    char letter;
    bool common; // to every verb
};

extern const struct option_info option_table[OPTION_END];
