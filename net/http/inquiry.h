// How the HTTP thread learns anything: it puts questions to the shards and the steward through
// their reactors, as a client would, and waits for a limited time. A question that is still out is
// not asked again, so a stuck shard collects one and no more (P8). On one thread that is no
// reactor.
#pragma once

#include "core/report.h"
#include "net/reactor.h"

#include <jansson.h>

#define INQUIRY_PATIENCE_US (2 * US_PER_S)

enum document {
    DOCUMENT_RANGES,
    DOCUMENT_JOBS,
    DOCUMENT_TOP,
    DOCUMENTS,
};

// Each takes in those before it.
enum depth {
    DEPTH_SHARDS,
    DEPTH_NODE, // the store, RANGES and JOBS
    DEPTH_LOAD, // TOP
};

// Good until the next inquiry. What was not asked for, or did not come in time, is NULL.
struct answers {
    const struct shard_report *shards[LIMIT_CORES];
    const struct store_report *store;
    json_t *documents[DOCUMENTS];
};

struct inquiry;

// NULL, with errno, if there is no descriptor left.
struct inquiry *inquiry_new(struct crew *crew, struct scales *scales);
// Waits for the questions that are out, so the reactors must still be running.
void inquiry_free(struct inquiry *inquiry);

void inquiry_make(struct inquiry *inquiry, enum depth depth, struct answers *answers);
