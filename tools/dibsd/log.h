// The log is standard error. Any module writes a warning to it with warnx, which is one write.
#pragma once

#include "core/base.h"

#include <syslog.h>

// On the main thread, before there is another. If standard error is the journal, which names the
// program itself, each line gets a priority in place of "dibsd: ".
void log_open(void);

// For what is not a warning: `priority` is LOG_ERR or LOG_INFO.
PRINTF_LIKE(2) void log_line(int priority, const char *format, ...);
