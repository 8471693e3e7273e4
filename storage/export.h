// One page of an export: the names of one range that a shard has spilled, from a hash on, as JSON.
// The cursor is 32 hex digits: that hash, and the time at which the export began.
#pragma once

#include "core/names/catalog.h"
#include "storage/books/db.h"

struct export_query {
    bool has_cursor;
    struct interval interval; // to be read
    uint64_t began_ms;        // what had run out by then is left out

    const struct space *space; // NULL for all
    size_t tenant_length;      // 0 for all
    char tenant[LIMIT_TENANT];
    size_t owner_length; // 0 for all
    char owner[LIMIT_OWNER];
};

// Reads EXPORT's settings, which may be empty. It sets only the start of the interval.
MUST_CHECK enum status export_parse(struct export_query *query, const struct catalog *catalog,
                                    struct text settings, struct fault *fault);

// `*text` is for free(), whatever this returns. Blocks.
MUST_CHECK enum status export_read(const struct export_query *query, const struct catalog *catalog,
                                   struct db *db, unsigned shard, char **text, struct fault *fault);
