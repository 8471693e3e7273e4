// The map: its ranges, a plan to even them out, and the balancer's switch.
#include "tools/dibs/steward/follow.h"
#include "tools/dibs/steward/show.h"
#include "tools/dibs/table.h"

#include <inttypes.h>

static const char *balancer_word(const struct report *report)
{
    return report_flag(report->json, "balancer") ? "on" : "off";
}

// To keep within 80 columns, a dedicated range says so in place of its end, which is its start.
static void print_ranges(json_t *ranges)
{
    for (size_t i = 0; i < json_array_size(ranges); i++) {
        json_t *range = json_array_get(ranges, i);
        if (report_flag(range, "dedicated"))
            json_object_set_new(range, "end", json_string("dedicated"));
    }
    table_of_rows(stdout, ranges,
                  COLUMNS("start", "end", "node", "shard", "state", "names", "reservations"));
}

enum exit_code show_ranges(struct report *report)
{
    if (report_print_json(report))
        return EXIT_YES;
    print_ranges(json_object_get(report->json, "ranges"));
    printf("\nEpoch %" PRIu64 ". The balancer is %s.\n", report_number(report->json, "epoch"),
           balancer_word(report));
    json_t *move = json_object_get(report->json, "move");
    char line[MOVE_LINE_SIZE];
    if (json_is_object(move))
        printf("Moving %s.\n", move_line(move, line));
    json_t *quarantines = json_object_get(report->json, "quarantines");
    if (json_array_size(quarantines) > 0)
        puts("\nQuarantined:");
    table_of_rows(stdout, quarantines, NULL);
    report_warn_if_partial(report);
    return EXIT_YES;
}

enum exit_code show_rebalance(struct report *report)
{
    if (!report->invocation->options[OPTION_DRY_RUN])
        return show_job_when_done(report);
    if (report_print_json(report))
        return EXIT_YES;
    json_t *moves = json_object_get(report->json, "moves");
    if (json_array_size(moves) == 0)
        puts("Nothing would move.");
    table_of_rows(stdout, moves, NULL);
    return EXIT_YES;
}

enum exit_code show_balancer(struct report *report)
{
    if (!report_print_json(report))
        puts(balancer_word(report));
    return EXIT_YES;
}
