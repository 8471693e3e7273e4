// What the verbs do. Each prints its result or its error, and gives the exit code.
#pragma once

#include "tools/dibs/invocation.h"

// One request, made from the operands as the command table describes them.
enum exit_code verb_ask(const struct invocation *invocation);
enum exit_code verb_claim_file(const struct invocation *invocation);
enum exit_code verb_decode_id(const struct invocation *invocation);
enum exit_code verb_export(const struct invocation *invocation);
// Erases the rows' names instead, if that is the verb's command.
enum exit_code verb_import(const struct invocation *invocation);
