// Who gets a name (P1, P3). On the shard's thread.
#pragma once

#include "core/claims/ledger.h"
#include "core/request.h"

// Takes a request's step on its one name. False, with nothing changed, if a record that it needs is
// not in memory.
MUST_CHECK bool rules_decide(struct ledger *ledger, struct request *request);

// Clears away the record under the request's key, if it has run out. False as above.
MUST_CHECK bool rules_sweep(struct ledger *ledger, struct request *request);

// Shows the record as it is stored, even if it has run out. False as above.
MUST_CHECK bool rules_inspect(struct ledger *ledger, struct request *request);

// Answers NEXTID.
void rules_issue_ids(struct ledger *ledger, struct request *request);
