// What the verbs for operators do with the steward's report: a verb's `show`. Each prints its
// result or its error, and gives the exit code.
#pragma once

#include "tools/dibs/report.h"

// map.c
enum exit_code show_ranges(struct report *report);
enum exit_code show_rebalance(struct report *report);
enum exit_code show_balancer(struct report *report);

// jobs.c
enum exit_code show_job_when_done(struct report *report);
enum exit_code show_jobs(struct report *report);
enum exit_code show_cancel(struct report *report);

// audit.c
enum exit_code show_audit(struct report *report);

// quarantine.c
enum exit_code show_quarantines(struct report *report);
enum exit_code show_copies(struct report *report);
enum exit_code show_choice(struct report *report);

// closure.c
enum exit_code show_closure(struct report *report);
enum exit_code show_status(struct report *report);

// tokens.c
enum exit_code show_new_token(struct report *report);
enum exit_code show_revocation(struct report *report);

// top.c
enum exit_code show_top(struct report *report);
