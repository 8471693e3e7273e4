// All that the rules may touch: one shard's records, counts, worker and time. On the shard's
// thread.
#pragma once

#include "core/ids.h"
#include "core/text.h"

// Counts that are made durable with the changes that they count.
struct tally {
    uint64_t names;   // claimed
    uint64_t records; // of every facet
};

// The most that the rules write for one request, keys included.
#define LEDGER_WRITE_MOST (4 * KIB)

struct ledger {
    // An empty value means that there is none. False means that it is not in memory: the rules
    // then give up, and are run again once it is. A value lasts until they return.
    bool (*read)(struct ledger *ledger, struct text key, struct text *value);
    // Returns where the new value goes. A length of 0 deletes.
    char *(*write)(struct ledger *ledger, struct text key, size_t length);
    struct tally tally;
    struct id_worker ids;
    uint64_t now_ms;
};
