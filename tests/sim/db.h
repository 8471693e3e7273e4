// Stands in for RocksDB, behind storage/books/db.h. Each shard has one of its own.
#pragma once

#include "storage/books/db.h"

// Nothing in a version is ever changed, so a snapshot is an old one.
struct version {
    size_t count;
    const struct row *rows[];
};

// All zeroes is an empty one.
struct db {
    const struct version *present;
    const struct version *snapshot;
    bool has_failed;
};
