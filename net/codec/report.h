// The document that STATUS answers with, in either protocol.
#pragma once

#include "core/request.h"
#include "net/node.h"

// Sums up the shards' reports, which start with `first`. The result is for free().
char *report_as_json(const struct node *node, struct request *first);
