// Jobs: how one ended, the list of them, and cancelling one.
#include "tools/dibs/steward/follow.h"
#include "tools/dibs/steward/show.h"
#include "tools/dibs/table.h"

#include <inttypes.h>

// Leaves out what does not apply to the job, and spreads its move over lines of their own.
static void print_job(json_t *job)
{
    json_t *lines = json_copy(job);
    json_object_del(lines, "move");
    if (report_number(job, "moves") == 0)
        json_object_del(lines, "moves");
    if (!json_is_object(json_object_get(job, "audit")))
        json_object_del(lines, "audit");
    if (!json_is_object(json_object_get(job, "backup")))
        json_object_del(lines, "backup");
    if (report_number(job, "moves") <= 1) // else one move would pass for them all
        json_object_update(lines, json_object_get(job, "move"));
    table_of_keys(lines);
}

static enum exit_code complain_of(const json_t *job)
{
    struct fault complaint;
    fault_describe(&complaint, "job %" PRIu64 " %s: %s", report_number(job, "job"),
                   job_is(job, "cancelled") ? "was cancelled" : "failed",
                   report_word(job, "message"));
    output_complain(complaint.text);
    return EXIT_NO;
}

enum exit_code show_job_when_done(struct report *report)
{
    struct fault fault;
    bool waits = !report->invocation->options[OPTION_NO_WAIT];
    enum status status = waits ? follow_job(report, &fault) : STATUS_OK;
    if (status != STATUS_OK)
        return output_error(report->invocation, status, fault.text);
    bool fell_short = job_is(report->json, "failed") || job_is(report->json, "cancelled");
    if (!report_print_json(report) && !fell_short)
        print_job(report->json);
    return fell_short ? complain_of(report->json) : EXIT_YES;
}

static void add_detail(json_t *job)
{
    json_t *move = json_object_get(job, "move");
    char line[MOVE_LINE_SIZE];
    if (*report_word(job, "message"))
        json_object_set(job, "detail", json_object_get(job, "message"));
    else if (json_is_object(move))
        json_object_set_new(job, "detail", json_string(move_line(move, line)));
}

enum exit_code show_jobs(struct report *report)
{
    if (report_print_json(report))
        return EXIT_YES;
    json_t *jobs = json_object_get(report->json, "jobs");
    if (!jobs) {
        print_job(report->json);
        return EXIT_YES;
    }
    for (size_t i = 0; i < json_array_size(jobs); i++)
        add_detail(json_array_get(jobs, i));
    table_of_rows(stdout, jobs, COLUMNS("job", "kind", "state", "moves", "detail"));
    json_t *verdict = json_object_get(report->json, "audit");
    if (json_is_object(verdict)) {
        printf("%sThe last audit:\n", json_array_size(jobs) > 0 ? "\n" : "");
        table_of_keys(json_incref(verdict));
    }
    return EXIT_YES;
}

enum exit_code show_cancel(struct report *report)
{
    bool cancelled = report_flag(report->json, "cancelled");
    if (!report_print_json(report) && !cancelled)
        output_complain("nothing to cancel: no range is moving, or it has changed hands already");
    return cancelled ? EXIT_YES : EXIT_NO;
}
