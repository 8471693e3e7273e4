// /status.json, which the page draws. Names, and messages that may hold paths, are for an admin.
#pragma once

#include "net/http/history.h"
#include "net/http/readings.h"

json_t *view_to_json(const struct readings *readings, const struct history *history,
                     bool for_admin);
