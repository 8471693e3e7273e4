// The one that changes the map. It surveys the shards, runs jobs one after another, follows each
// move to its end, and starts audits and the balancer's moves. It tells the shards nothing: they
// read the map. So after a restart it goes on from what the map and the shards say. On the
// steward's thread.
#pragma once

#include "core/ranges/plan.h"

enum job_kind {
    JOB_SPLIT,
    JOB_MERGE,
    JOB_MOVE,
    JOB_REBALANCE,
    JOB_DEDICATE,
    JOB_BALANCE,
    JOB_AUDIT,
    // These work on files. The director gives them their turn, and a deputy runs and ends them.
    JOB_PURGE,
    JOB_BACKUP,
};

enum job_state {
    JOB_QUEUED,
    JOB_RUNNING,
    JOB_DONE,
    JOB_FAILED,
    JOB_CANCELLED,
};

// How a move stands.
struct move_report {
    struct move move; // its epoch is 0 if there has been none
    const char *phase;
    uint64_t records;
    uint64_t copied;
    uint64_t pause_us;
    uint64_t source_claims;
    uint64_t target_claims;
};

struct backup_report {
    uint64_t id; // 0 until it is done
    uint64_t files;
    uint64_t bytes;
    uint64_t copied_bytes; // that the folder lacked
};

struct job {
    uint64_t id; // 0 in an empty place
    enum job_kind kind;
    enum job_state state;
    struct step_plan plan; // what its kind needs of it; a hash is the interval's start
    uint64_t rate;
    bool has_plan; // it has been cut, and is to be moved
    bool finishing;
    bool cancelled;
    const char *message;
    uint64_t moves;
    struct move_report move;
    struct audit audit;
    char folder[LIMIT_FOLDER + 1]; // of a backup
    struct backup_report backup;
    struct fault fault; // a message that is no constant
};

enum {
    JOBS_KEPT = 32
};

// Since the start.
struct move_totals {
    uint64_t done;
    uint64_t aborted;
    uint64_t source_claims;
    uint64_t target_claims;
};

struct director {
    const struct charter *charter;
    struct courier *courier;
    // Makes a map durable, puts it in the charter, and then calls director_saved. It never gives
    // up, since a write that has failed may have landed.
    void (*save)(struct director *director, struct map *map);
    bool saving;
    uint64_t now_us;

    struct round open;   // being answered
    struct round latest; // the last that has been answered
    struct round window; // the last that closed one
    uint64_t rounds;
    uint64_t stale_through; // the number of the last round that began before the map changed
    uint64_t wanted_round;
    uint64_t next_round_us;
    uint64_t window_start_us;
    uint64_t window_us;
    struct duties duties;      // that each survey names
    uint64_t hurried_until_us; // somebody is waiting for those

    uint64_t last_job;
    struct job jobs[JOBS_KEPT];
    struct move_report move;
    struct move_totals move_totals;
    unsigned hot_windows;
    uint64_t next_spread_us;

    uint64_t audit_id; // 0 unless one is under way
    bool gently;       // no job is waiting for it
    uint64_t next_audit_us;
    bool has_verdict;
    uint64_t verdict_us;
    struct audit verdict;
};

// Returns when the next turn is due.
uint64_t director_turn(struct director *director, uint64_t now_us);
// Takes over the answer to one of its surveys.
void director_hear(struct director *director, struct request *answer);
void director_saved(struct director *director);

// Returns the number that `latest` will reach with a round which begins after this call.
uint64_t director_want_round(struct director *director);

// Queues a job, whose kind, plan and rate are set.
MUST_CHECK enum status director_submit(struct director *director, struct job wanted,
                                       const struct job **queued, const char **why);
// NULL if it is not kept.
const struct job *director_job(const struct director *director, uint64_t id);

// The purge or backup whose turn it is, or NULL.
struct job *director_deputed_job(struct director *director);

// These need `saving` to be false. The first takes over an edited copy of the map.
void director_save(struct director *director, struct map *map);
bool director_cancel(struct director *director);
