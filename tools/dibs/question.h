// One request, made from the operands and options as the command table describes them. A command
// whose fields are texts, numbers and switches needs only its line in the table of verbs.
#pragma once

#include "core/limits.h"
#include "tools/dibs/invocation.h"

struct question {
    const struct invocation *invocation;
    const struct command *command;
    struct dibs_request request; // points into the question
    unsigned given;              // FIELD_BITs
    struct dibs_text ns;         // of the next name
    struct dibs_text namespaces[LIMIT_NAMES_READ];
    struct dibs_text names[LIMIT_NAMES_READ];
    struct dibs_field fields[FIELD_END];
    char *settings;
    char *folder;
};

// The question must be closed even if this fails.
MUST_CHECK enum status question_read(struct question *question, const struct invocation *invocation,
                                     struct fault *fault);
void question_close(struct question *question);
