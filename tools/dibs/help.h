// Usage lines and --help, drawn from the tables of verbs, options and commands.
#pragma once

#include "tools/dibs/invocation.h"

#include <stdio.h>

void help_program(FILE *to);

// Covers every verb of that one's name, unless it is to be `alone`.
void help_verb(const struct verb *verb, bool alone);

// Writes what a usage line calls the field, and gives the NUL at its end.
char *help_operand(char *to, enum field field);

// Says how the verb is used, for operands that do not fit it.
enum status help_wrong_operands(const struct verb *verb, struct fault *fault);
