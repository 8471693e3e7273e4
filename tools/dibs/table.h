// JSON results as tables for people, on stdout. Their texts are escaped as by output_text.
#pragma once

#include "tools/dibs/output.h"

// A line for each key. Takes the reference.
void table_of_keys(json_t *object);

// A heading, and a line for each object of the array. Nothing if it is empty.
void table_of_rows(json_t *rows);

// table_of_keys, or one line of JSON under --json.
void table_or_json(const struct invocation *invocation, json_t *object);
