// The names under one hash in a namespace with the look-alike guard. On the shard's thread.
//
//   form:u8, then for each:  name:le64  owner:le64  of-name:le64  of-spelling:le64  until:le64
//
// All but the last are digests. A collision could only bend policy, and never P1.
#pragma once

#include "core/claims/ledger.h"
#include "core/request.h"

enum {
    GROUP_MOST = 32
};

struct member {
    uint64_t name;
    uint64_t owner;
    struct likeness likeness;
    uint64_t until_ms; // 0 for a claim
};

struct group {
    struct text holder; // the key of the name in question
    bool stored;
    size_t count;
    struct member others[GROUP_MOST];
    bool has_own;
    struct member own;
};

// Leaves out the members that have run out. False if it is not in memory.
MUST_CHECK bool group_read(struct ledger *ledger, struct text holder, struct group *group);

// Whether the name, if it looked so and had this owner, would be too like another's.
bool group_refuses(const struct group *group, struct likeness likeness, struct text owner);

// Enters the name, or changes how it looks. The group must be written afterwards.
void group_enter(struct group *group, struct likeness likeness);

// An empty owner takes the name out.
void group_write(struct ledger *ledger, struct group *group, struct text owner, uint64_t until_ms);
