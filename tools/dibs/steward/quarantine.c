// `quarantine`: what is set aside, a name's copies, and the choice among them.
#include "tools/dibs/steward/show.h"
#include "tools/dibs/table.h"

#include <stdlib.h>

// The list may come with the whole map.
enum exit_code show_quarantines(struct report *report)
{
    json_t *quarantines = json_object_get(report->json, "quarantines");
    if (report->invocation->options[OPTION_JSON])
        output_json(json_pack("{sO?}", "quarantines", quarantines));
    else if (json_array_size(quarantines) == 0)
        puts("Nothing is quarantined.");
    else
        table_of_rows(stdout, quarantines, NULL);
    return EXIT_YES;
}

// Undoes text_escape in place.
static struct text unescape(char *escaped)
{
    char *to = escaped;
    for (const char *from = escaped; *from != '\0'; from++) {
        if (from[0] == '\\' && from[1] == 'x' && strspn(from + 2, "0123456789abcdef") >= 2) {
            *to++ = (char)strtoul((char[]){from[2], from[3], '\0'}, NULL, 16);
            from += 3;
        } else {
            *to++ = *from;
        }
    }
    return text_between(escaped, to);
}

// So that an owner looks as it does in `lookup`, and can be passed to --choose.
static void restore_owner(const struct report *report, json_t *copy)
{
    char *escaped = output_must(strdup(report_word(copy, "owner")));
    struct text owner = unescape(escaped);
    if (report->invocation->options[OPTION_JSON])
        output_set_text(copy, "owner", owner);
    else
        json_object_set_new(copy, "owner", json_stringn_nocheck(owner.bytes, owner.length));
    free(escaped);
}

enum exit_code show_copies(struct report *report)
{
    json_t *copies = json_object_get(report->json, "copies");
    for (size_t i = 0; i < json_array_size(copies); i++)
        restore_owner(report, json_array_get(copies, i));
    if (report_print_json(report))
        return EXIT_YES;
    table_of_keys(json_pack("{ss sb sI}", "hash", report_word(report->json, "hash"), "quarantined",
                            report_flag(report->json, "quarantined"), "copies",
                            (json_int_t)json_array_size(copies)));
    if (json_array_size(copies) > 0)
        putchar('\n');
    table_of_rows(stdout, copies, COLUMNS("shard", "owns", "state", "id", "owner"));
    report_warn_if_partial(report);
    return EXIT_YES;
}

// Leaves the report as the name then stands.
static enum status lift_after_choice(struct report *report, struct fault *fault)
{
    // A shard that was not seen may still have a copy, and then the doubt stands (P4).
    if (report_flag(report->json, "partial"))
        return FAIL(fault, STATUS_UNAVAILABLE, "a shard is out of service, and may have a copy");
    struct dibs_request request = {
        .op = DIBS_LIFT, .ns = report->request->ns, .name = report->request->names[0]};
    struct dibs_reply reply;
    if (dibs_call(report->client, &request, &reply) > DIBS_ERR)
        return FAIL(fault, (enum status)reply.status, "%s", reply.message);
    request.op = DIBS_INSPECT;
    TRY(report_fetch(report, &request, fault));
    if (report_flag(report->json, "quarantined"))
        return FAIL(fault, STATUS_NO, "a wider quarantine covers the name; see 'dibs quarantine'");
    return STATUS_OK;
}

enum exit_code show_choice(struct report *report)
{
    struct fault cause;
    enum status status = lift_after_choice(report, &cause);
    show_copies(report);
    if (status == STATUS_OK)
        return EXIT_YES;
    struct fault complaint;
    fault_describe(&complaint, "the holder is chosen, but %s: %.400s",
                   status == STATUS_NO ? "not served" : "may still be set aside", cause.text);
    output_complain(complaint.text);
    return status == STATUS_NO ? EXIT_NO : EXIT_UNKNOWN;
}
