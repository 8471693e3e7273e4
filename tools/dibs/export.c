// `export`: the daemon's pages, as a line of JSON for each name.
#include "core/limits.h"
#include "tools/dibs/help.h"
#include "tools/dibs/report.h"
#include "tools/dibs/verbs.h"

#include <stdlib.h>

// The daemon takes the exact bytes in place of the text, and the command line gives both.
static void set_filter(json_t *settings, const char *key, const char *value)
{
    if (!value)
        return;
    output_set_text(settings, key, text_of(value));
    if (!output_is_utf8(text_of(value)))
        json_object_del(settings, key);
}

static void add_readable(json_t *record, const char *key, const char *hex_key)
{
    char bytes[LIMIT_SPELLING];
    struct text text;
    const char *hex = json_string_value(json_object_get(record, hex_key));
    if (hex && output_from_hex(text_of(hex), bytes, sizeof bytes, &text))
        output_set_text(record, key, text);
}

static void print_page(const json_t *page)
{
    const json_t *records = json_object_get(page, "records");
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        add_readable(record, "namespace", "namespace_hex");
        add_readable(record, "owner", "owner_hex");
        output_json(json_incref(record));
    }
}

// A failed write ends it early, and main reports that.
static enum status print_pages(struct report *report, json_t *settings, struct fault *fault)
{
    while (!ferror(stdout)) {
        char *document = output_must(json_dumps(settings, JSON_COMPACT));
        struct dibs_request request = {.op = DIBS_EXPORT, .settings = dibs_string(document)};
        enum status status = report_fetch(report, &request, fault);
        free(document);
        TRY(status);
        print_page(report->json);
        json_t *cursor = json_object_get(report->json, "cursor");
        if (!json_is_string(cursor))
            break;
        json_object_set(settings, "cursor", cursor);
    }
    return STATUS_OK;
}

enum exit_code verb_export(const struct invocation *invocation)
{
    struct report report = {.invocation = invocation};
    struct fault fault;
    json_auto_t *settings = json_object();
    set_filter(settings, "namespace", invocation->options[OPTION_NAMESPACE]);
    set_filter(settings, "owner", invocation->options[OPTION_OWNER]);
    enum status status = invocation->operand_count > 0
                             ? help_wrong_operands(invocation->verb, &fault)
                             : invocation_connect(invocation, FILE_TIMEOUT, &report.client, &fault);
    if (status == STATUS_OK)
        status = print_pages(&report, settings, &fault);
    bool has_begun = report.json;
    json_decref(report.json);
    dibs_close(report.client);
    if (status == STATUS_OK)
        return EXIT_YES;
    struct fault told;
    fault_describe(&told, "%s%.450s", has_begun ? "the export is incomplete: " : "", fault.text);
    return output_error(invocation, status, told.text);
}
