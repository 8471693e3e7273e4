// What each kind of job does to the map, and how a move is followed. For the director.
#pragma once

#include "core/ranges/director.h"

// Makes the job's next edit, if it needs one. Returns NULL, or why it cannot be done.
const char *job_edit(struct job *job, struct map *map, const struct round *round,
                     unsigned shard_count);

enum move_end {
    MOVE_GOES_ON,
    MOVE_WAS_DONE,
    MOVE_WAS_ABORTED,
    MOVE_WAS_DOUBTED,
};

// Brings the report up to date, and edits the map if its move has reached a new phase.
enum move_end move_follow(struct map *map, const struct round *round, struct move_report *report);
