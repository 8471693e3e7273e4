// A deal: a change that is drafted before it is made, because it has several names (P6), a KEY (P3)
// or a limit to keep. Each name is a part, and the first in key order is the lead. On the thread of
// the lead's shard.
//
//   a retry record:  form:u8  deadline:le64  arguments:le64, then for each part:  status:u8 id:le64
#pragma once

#include "core/claims/ledger.h"
#include "core/request.h"

enum verdict {
    VERDICT_DONE,      // the request has its answer
    VERDICT_COLD,      // a record is not in memory, and nothing has changed
    VERDICT_UNDECIDED, // nothing has changed, and the next way is to be tried
    VERDICT_UNDER_WAY, // a saga has the request, and will answer it
};

// Answers a repeat from its retry record, if it can.
MUST_CHECK enum verdict deal_recall(struct ledger *ledger, struct request *lead);

// Decides all of the parts in one go. The shard must own them, and nothing may be waiting for them.
MUST_CHECK enum verdict deal_decide(struct ledger *ledger, struct request *lead);

// Whether the deal goes on after this part's step.
bool deal_can_go_on(const struct request *part);

// Once every part has been drafted: whether to make the changes. If so, the open draft has gained
// the retry record; if not, the parts say why.
MUST_CHECK bool deal_conclude(struct ledger *ledger, struct request *lead);
