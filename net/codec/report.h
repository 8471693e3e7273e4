// The documents that STATUS and TOPCLIENTS answer with, in either protocol.
#pragma once

#include "core/report.h"
#include "net/node.h"

// Adds up the reports, which are by shard. The total is `serving` only if they all are. Any thread.
void report_sum(struct shard_report *total, const struct charter *charter,
                const struct shard_report *const *reports);

// Sums up the shards' reports, which start with `first`. The result is for free().
char *report_as_json(const struct node *node, struct request *first);
