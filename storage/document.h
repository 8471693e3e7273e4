// A small JSON file of the store's, with a checksum, that is replaced whole. Blocks.
#pragma once

#include "core/status.h"

#include <jansson.h>
#include <stdbool.h>

// Takes the document over.
MUST_CHECK enum status document_write(const char *path, json_t *document, struct fault *fault);

// Takes the checksum out of the document, and tells whether it was right.
MUST_CHECK bool document_verify(json_t *document);

// Reads and verifies one. The second keeps nothing of it.
MUST_CHECK enum status document_read(const char *path, json_t **document, struct fault *fault);
MUST_CHECK enum status document_check(const char *path, struct fault *fault);

// JSON's numbers cannot hold 64 bits, so these are 16 hex digits.
json_t *document_word(uint64_t word);
MUST_CHECK bool document_read_word(const char *digits, uint64_t *word);
