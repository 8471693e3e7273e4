#include "tools/dibs/report.h"

#include "tools/dibs/table.h"

enum status report_fetch(struct report *report, const struct dibs_request *request,
                         struct fault *fault)
{
    struct dibs_reply reply;
    if (dibs_call(report->client, request, &reply) != DIBS_OK)
        return FAIL(fault, (enum status)reply.status, "%s", reply.message);
    json_t *json = json_loadb(reply.json.bytes, reply.json.length, JSON_ALLOW_NUL, NULL);
    if (!json_is_object(json)) {
        json_decref(json);
        return FAIL(fault, STATUS_UNAVAILABLE, "the daemon's report is not JSON");
    }
    json_decref(report->json);
    report->json = json;
    return STATUS_OK;
}

bool report_print_json(const struct report *report)
{
    bool wanted = report->invocation->options[OPTION_JSON];
    if (wanted)
        output_json(json_incref(report->json));
    return wanted;
}

enum exit_code report_show(struct report *report)
{
    json_t *rows = json_object_get(report->json, report->invocation->verb->list);
    if (!rows || report->invocation->options[OPTION_JSON]) {
        table_or_json(report->invocation, json_incref(report->json));
        return EXIT_YES;
    }
    table_of_rows(stdout, rows, NULL);
    report_warn_if_partial(report);
    return EXIT_YES;
}

void report_warn_if_partial(const struct report *report)
{
    if (report_flag(report->json, "partial"))
        output_complain("this is partial: a shard is out of service");
}

uint64_t report_number(const json_t *object, const char *key)
{
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

bool report_flag(const json_t *object, const char *key)
{
    return json_is_true(json_object_get(object, key));
}

const char *report_word(const json_t *object, const char *key)
{
    const char *word = json_string_value(json_object_get(object, key));
    return word ? word : "";
}
