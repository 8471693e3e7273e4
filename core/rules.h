// Who gets a name (P1, P3). On the shard's thread.
#pragma once

#include "core/ledger.h"
#include "core/request.h"

// Answers a request about one name, and makes its changes. False, with the request as it was, if a
// record that it needs is not in memory.
MUST_CHECK bool rules_decide(struct ledger *ledger, struct request *request);

// Answers NEXTID.
void rules_issue_ids(struct ledger *ledger, struct request *request);
