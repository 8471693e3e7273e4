// Answers the commands that are about the node as a whole, one at a time. It is the only one that
// replaces anything in the charter. A core runs it, as a guest beside the shards.
#pragma once

#include "core/charter.h"
#include "core/host.h"
#include "core/request.h"

struct steward {
    struct guest guest;
    struct charter *charter;
    const char *folder;
    struct request *request; // in hand
    struct task task;
    struct catalog *catalog; // the next one, and then the one that it replaced
    struct list answered;
};

void steward_open(struct steward *steward, struct charter *charter, const char *folder);
