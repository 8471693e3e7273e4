// The limits that users are told of, in bytes or in items.
#pragma once

enum {
    LIMIT_NAME = 255,      // once folded
    LIMIT_SPELLING = 1024, // as sent
    LIMIT_OWNER = 128,
    LIMIT_TENANT = 128,
    LIMIT_NAMES_READ = 1024,
    LIMIT_IDS = 65536,
    LIMIT_REQUEST = 2 << 20, // on the wire, in either protocol
    LIMIT_CORES = 256,
};
