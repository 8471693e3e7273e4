// Making and revoking tokens.
#include "tools/dibs/steward/show.h"

// Alone on stdout, so that it can be sent straight to a file.
enum exit_code show_new_token(struct report *report)
{
    if (report_print_json(report))
        return EXIT_YES;
    output_text(stdout, text_of(report_word(report->json, "token")));
    putchar('\n');
    return EXIT_YES;
}

enum exit_code show_revocation(struct report *report)
{
    bool revoked = report_flag(report->json, "revoked");
    if (!report_print_json(report) && !revoked)
        output_complain("no token has that label; 'dibs token list' shows them");
    return revoked ? EXIT_YES : EXIT_NO;
}
