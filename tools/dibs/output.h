// Results and errors, as text or JSON. Whatever bytes a stranger chose, they stay harmless in a
// terminal and valid in JSON. A failed write to stdout is left in the stream, for main to find.
#pragma once

#include "tools/dibs/invocation.h"

#include <jansson.h>
#include <stdio.h>

bool output_is_utf8(struct text text);

// Escapes controls, invisible characters, invalid UTF-8 and the backslash.
void output_text(FILE *to, struct text text);

// Takes off the text as much as fits in so many of a terminal's columns, and gives how many it
// fills.
size_t output_take_columns(struct text *text, size_t columns);

// Text that is not UTF-8 gets U+FFFD for what is wrong, and its exact bytes under `key`_hex.
void output_set_text(json_t *object, const char *key, struct text text);
// Reads such bytes back into `room`. False if they are not hexadecimal, or are over `size`.
MUST_CHECK bool output_from_hex(struct text hex, char *room, size_t size, struct text *text);
json_t *output_json_text(struct text text);
// A decimal string, since JavaScript loses integers past 2^53.
json_t *output_json_id(uint64_t id);

// Takes the reference, and prints one line on stdout.
void output_json(json_t *object);
void output_json_to(FILE *to, json_t *object);

// What a refusal says of a name, such as "is claimed by another owner".
const char *output_refusal(enum dibs_reason reason);

// Exits with a complaint if an allocation gave NULL.
void *output_must(void *allocation);

// Writes "dibs: `message`" on stderr.
void output_complain(const char *message);

enum exit_code output_exit_code(enum status status);

// Adds "error" and "message".
void output_set_error(json_t *object, enum status status, const char *message);

// Complains, prints the error on stdout too under --json, and gives the exit code.
enum exit_code output_error(const struct invocation *invocation, enum status status,
                            const char *message);
