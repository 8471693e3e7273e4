// The JSON with which the daemon answers a command about itself, and the way to ask for more.
#pragma once

#include "tools/dibs/output.h"

struct report {
    const struct invocation *invocation;
    const struct dibs_request *request; // the one that the command line made
    struct dibs *client;
    json_t *json; // the latest answer, an object
};

// Replaces the report's JSON with the answer to `request`, and keeps it if there is none.
MUST_CHECK enum status report_fetch(struct report *report, const struct dibs_request *request,
                                    struct fault *fault);

// Under --json, prints the JSON and gives true.
bool report_print_json(const struct report *report);

// As JSON, as the rows of the verb's `list`, or as a line for each key.
enum exit_code report_show(struct report *report);

// Says so on stderr if the report misses a shard (P7).
void report_warn_if_partial(const struct report *report);

// An object's members. What is missing reads as 0, false or "".
uint64_t report_number(const json_t *object, const char *key);
bool report_flag(const json_t *object, const char *key);
const char *report_word(const json_t *object, const char *key);
