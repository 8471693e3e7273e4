// The limits that users are told of, in bytes or in items.
#pragma once

enum {
    LIMIT_NAME = 255,      // once folded
    LIMIT_SPELLING = 1024, // as sent
    LIMIT_OWNER = 128,
    LIMIT_TENANT = 128,
    LIMIT_NAMES_READ = 1024,
    LIMIT_NAMES_CHANGED = 16,
    LIMIT_CLIENT = 128,
    LIMIT_KEY = 128,
    LIMIT_DIGITS = 6, // of a suffix
    LIMIT_NAMESPACE = 64,
    LIMIT_NAMESPACES = 1024,
    LIMIT_DOCUMENT = 512 << 10, // JSON: a namespace's settings, or any reply
    LIMIT_FOLDER = 3072,        // of a backup
    LIMIT_IDS = 65536,
    LIMIT_REQUEST = 2 << 20, // on the wire, in either protocol
    LIMIT_RANGES = 1024,
    LIMIT_QUARANTINES = 256,
    LIMIT_TOKENS = 1024,
    LIMIT_SCOPES = 16, // of a token
    LIMIT_CORES = 256,
};

// Of a hold, a cool-down or a key: ten years.
#define LIMIT_DURATION_MS (3650 * 86400000ULL)
