// JSON results as tables for people. Their texts are escaped as by output_text.
#pragma once

#include "tools/dibs/output.h"

// A line on stdout for each key. Takes the reference.
void table_of_keys(json_t *object);

// A heading, and a line for each object of the array. Nothing if it is empty. `columns` are keys,
// ended by NULL; without them, every key that any row has.
void table_of_rows(FILE *to, json_t *rows, const char *const *columns);

#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})

// table_of_keys, or one line of JSON under --json.
void table_or_json(const struct invocation *invocation, json_t *object);
