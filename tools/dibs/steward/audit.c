// `audit`: the verdict, and the exit code that sums it up.
#include "tools/dibs/steward/follow.h"
#include "tools/dibs/steward/show.h"
#include "tools/dibs/table.h"

static bool has_findings(const json_t *verdict)
{
    static const char *const findings[] = {"duplicates", "misplaced", "damaged",
                                           "miscounted", "gaps",      "overlaps"};
    for (size_t i = 0; i < COUNT_OF(findings); i++)
        if (report_number(verdict, findings[i]) > 0)
            return true;
    return false;
}

// An audit that gave no verdict cannot tell, and must pass neither for a clean one nor a finding.
static enum status await_verdict(struct report *report, struct fault *fault)
{
    TRY(follow_job(report, fault));
    if (!json_is_object(json_object_get(report->json, "audit")))
        return FAIL(fault, STATUS_UNAVAILABLE, "the audit did not finish: %s",
                    report_word(report->json, "message"));
    return STATUS_OK;
}

enum exit_code show_audit(struct report *report)
{
    if (report->invocation->options[OPTION_NO_WAIT])
        return show_job_when_done(report);
    struct fault fault;
    enum status status = await_verdict(report, &fault);
    if (status != STATUS_OK)
        return output_error(report->invocation, status, fault.text);
    json_t *verdict = json_object_get(report->json, "audit");
    table_or_json(report->invocation, json_incref(verdict));
    bool partial = report_flag(verdict, "partial");
    if (partial) // P7
        output_complain("this is partial: the audit could not see every range");
    if (!has_findings(verdict))
        return partial ? EXIT_UNKNOWN : EXIT_YES;
    output_complain("the audit found faults; 'dibs quarantine' lists what is set aside");
    return EXIT_NO;
}
