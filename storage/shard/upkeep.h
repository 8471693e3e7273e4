// A shard's part in exports, backups and purges: it does the duties that the last survey named. On
// the shard's thread.
#pragma once

#include "core/ranges/survey.h"
#include "storage/shard/desk.h"

struct upkeep {
    struct desk *desk;
    struct duties wanted;
    struct duties done;
    uint64_t flushing; // the flush that the books' errand will do
    uint64_t flushing_ms;
    uint64_t purging;
    uint64_t quiet_until_us;
    bool failing;
};

// It may write one entry. Returns when it is next due.
uint64_t upkeep_turn(struct upkeep *upkeep, bool chores_fail);

// Takes the survey's duties, and fills in how far they have come.
void upkeep_answer(struct upkeep *upkeep, struct survey *survey);
