// The one hash, for names and for checksums. Any thread.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define HASH_ALGORITHM "xxh3-64"

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);
