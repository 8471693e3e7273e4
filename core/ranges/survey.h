// What the steward asks of each shard, and what the shard fills in: the bytes of a PHASE_SURVEY.
#pragma once

#include "core/ranges/handover.h"

enum {
    FINDINGS_MOST = 32
};

// What reading the stored records has shown.
struct audit {
    struct tally tally;
    uint64_t duplicates;
    uint64_t misplaced;
    uint64_t damaged;
    uint64_t miscounted; // ranges
    uint64_t gaps;
    uint64_t overlaps;
    bool partial;
    size_t finding_count;
    struct quarantine findings[FINDINGS_MOST]; // the last grows to cover those that do not fit
};

// What exports, purges and backups need of each shard. A number asks anew when it changes.
struct duties {
    uint64_t flush; // spill every change so far
    uint64_t purge; // leave nothing that is gone in the journal or among the deadlines
    uint64_t quiet; // start no saga, unless this is 0
    bool pinned;    // start no spill, and reuse no segment of the journal
};

struct upkeep_report {
    uint64_t flush;    // the last that is done
    uint64_t flush_ms; // when that began
    uint64_t purge;    // the last that is done
    uint64_t sagas;
    uint64_t sequence; // of a batch that is durable
    bool quiet;        // ever since that was asked for
    bool failing;      // its chores are
};

struct survey {
    // The question.
    uint64_t audit_id; // of the audit that is wanted, or 0
    bool gently;
    bool closes_window;
    size_t plots_most;
    struct duties duties;

    struct upkeep_report upkeep;
    uint64_t epoch; // of the map that the plots follow
    struct departure departure;
    struct side arrival;
    bool count_failed; // so its uncounted plots will stay so for now
    bool audited;      // with the plots as they are now
    struct audit audit;
    size_t plot_count;
    struct plot plots[];
    // And then, if it closes a window, its samples.
};

static inline size_t survey_size(size_t plots_most, bool closes_window)
{
    return sizeof(struct survey) + plots_most * sizeof(struct plot) +
           (closes_window ? sizeof(struct samples) : 0);
}

static inline struct samples *survey_samples(const struct survey *survey)
{
    return (struct samples *)(void *)(survey->plots + survey->plots_most);
}

static inline struct survey *request_survey(const struct request *message)
{
    return (struct survey *)(void *)message->bytes;
}

// The plot that starts at the hash, or NULL. `survey` may be NULL.
const struct plot *survey_plot(const struct survey *survey, uint64_t start);

void audit_add_finding(struct audit *audit, struct interval interval, enum quarantine_cause cause);

// One question to every shard.
struct round {
    unsigned awaited;
    bool closes_window;
    uint64_t number;
    struct request *answers[LIMIT_CORES];
};

// NULL if the shard did not answer, or there has been no round.
static inline const struct survey *round_survey(const struct round *round, unsigned shard)
{
    const struct request *answer = round->answers[shard];
    return answer != NULL && answer->status == STATUS_OK ? request_survey(answer) : NULL;
}

bool round_is_partial(const struct round *round, unsigned shard_count);

// Sums the shards' audits. False if a range is changing hands, so that a later round is needed.
MUST_CHECK bool round_sum_audits(const struct round *round, const struct map *map,
                                 unsigned shard_count, struct audit *audit);
