// The documents that STATUS and TOPCLIENTS answer with, in either protocol.
#pragma once

#include "core/report.h"
#include "net/node.h"

// Sums up the shards' reports, which start with `first`. The result is for free().
char *report_as_json(const struct node *node, struct request *first);
