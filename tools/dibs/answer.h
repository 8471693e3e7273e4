// A reply as text or JSON, by its shape in the command table. A report is report.h's.
#pragma once

#include "tools/dibs/question.h"

enum exit_code answer_show(const struct question *question, const struct dibs_reply *reply);
