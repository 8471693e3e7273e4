// What is closed, in words.
#include "tools/dibs/steward/show.h"

// False, with nothing printed, if everything is open.
static bool print_closure(FILE *to, const char *before, const json_t *report)
{
    const json_t *names = json_object_get(report, "closed_namespaces");
    if (report_flag(report, "closed")) {
        (void)fprintf(to, "%severy namespace is closed, until 'dibs open'\n", before);
        return true;
    }
    for (size_t i = 0; i < json_array_size(names); i++) {
        const json_t *name = json_array_get(names, i);
        (void)fprintf(to, "%sthe namespace '", before);
        output_text(to, text_of(json_is_string(name) ? json_string_value(name) : ""));
        (void)fputs("' is closed, until 'dibs open'\n", to);
    }
    return json_array_size(names) > 0;
}

enum exit_code show_closure(struct report *report)
{
    if (!report_print_json(report) && !print_closure(stdout, "", report->json))
        puts("every namespace is open");
    return EXIT_YES;
}

enum exit_code show_status(struct report *report)
{
    enum exit_code code = report_show(report);
    (void)fflush(stdout);
    if (!report->invocation->options[OPTION_JSON])
        print_closure(stderr, "dibs: ", report->json);
    return code;
}
