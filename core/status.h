// How anything ends: a request, or a step of the daemon's own. Any thread.
#pragma once

#include "core/base.h"

// The values below STATUS_IO are the binary protocol's, and never change.
enum status {
    STATUS_OK = 0,
    STATUS_NO = 1, // a refusal, which is not an error
    STATUS_ERR = 16,
    STATUS_BADNAME = 17,
    STATUS_NONAMESPACE = 18,
    STATUS_KEYREUSED = 19,
    STATUS_NOAUTH = 20,
    STATUS_NOPERM = 21,
    STATUS_TRYAGAIN = 32,
    STATUS_UNAVAILABLE = 33,
    STATUS_RATELIMIT = 34,
    STATUS_IO = 128, // the system refused; that may pass
    STATUS_DAMAGED,  // what is on disk is not what was written
};

// Why the answer was no. The values are the binary protocol's.
enum reason {
    REASON_CLAIMED = 1,
    REASON_NOT_HOLDER = 2,
    REASON_NOT_CLAIMED = 3,
    REASON_RESERVED = 4,
    REASON_COOLING = 5,
    REASON_LOOK_ALIKE = 6,
    REASON_MARKED = 128, // never told: a suffix's mark is not what was expected
};

// The word for programs that starts an error, such as "BADNAME".
const char *status_word(enum status status);
const char *reason_word(enum reason reason);

// The cause of a failure, for people: one line that says what happened and what to do.
struct fault {
    char text[512];
};

PRINTF_LIKE(2) void fault_describe(struct fault *fault, const char *format, ...);

// Describes the fault and gives the status, to be returned. `%m` is the text of errno.
#define FAIL(fault, status, ...) (fault_describe(fault, __VA_ARGS__), (status))

// Returns the status of a step that failed.
#define TRY(step)                                                                                  \
    do {                                                                                           \
        enum status tried = (step);                                                                \
        if (tried != STATUS_OK)                                                                    \
            return tried;                                                                          \
    } while (0)
