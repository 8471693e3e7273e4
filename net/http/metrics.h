// /metrics, in Prometheus's text format. No label holds text that a user chose.
#pragma once

#include "net/http/readings.h"

#include <stdio.h>

void metrics_write(FILE *out, const struct readings *readings);
