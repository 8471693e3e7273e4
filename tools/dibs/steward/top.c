// `top`: a second's load as three tables, once or redrawn on a terminal.
#include "tools/dibs/steward/show.h"
#include "tools/dibs/table.h"
#include "tools/dibs/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define LOAD "requests", "refusals", "errors", "p50_us", "p99_us"

enum {
    BAR_WIDTH = 20,
    TITLE_LINES = 1,
    LINES_OVER_A_TABLE = 2, // a blank one, and its heading
};

static uint64_t total_requests(const json_t *rows)
{
    uint64_t total = 0;
    for (size_t i = 0; i < json_array_size(rows); i++)
        total += report_number(json_array_get(rows, i), "requests");
    return total;
}

static void add_shares(json_t *shards)
{
    uint64_t total = total_requests(shards);
    for (size_t i = 0; total > 0 && i < json_array_size(shards); i++) {
        json_t *shard = json_array_get(shards, i);
        uint64_t percent = (report_number(shard, "requests") * 100 + total / 2) / total;
        int length = (int)(percent * BAR_WIDTH / 100);
        json_object_set_new(shard, "share",
                            json_sprintf("%3" PRIu64 "%%%.*s", percent, length > 0 ? length + 1 : 0,
                                         " ####################"));
    }
}

// As -n takes them.
static void join_tenants(json_t *names)
{
    for (size_t i = 0; i < json_array_size(names); i++) {
        json_t *name = json_array_get(names, i);
        const char *tenant = report_word(name, "tenant");
        if (*tenant)
            json_object_set_new(name, "namespace",
                                json_sprintf("%s/%s", report_word(name, "namespace"), tenant));
    }
}

// The rows that had any requests, the busiest first.
static json_t *busiest(const json_t *rows)
{
    json_t *sorted = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        uint64_t requests = report_number(row, "requests");
        size_t place = json_array_size(sorted);
        while (place > 0 && report_number(json_array_get(sorted, place - 1), "requests") < requests)
            place--;
        if (requests > 0)
            json_array_insert(sorted, place, row);
    }
    return sorted;
}

// Drops rows from the longer of the two, so that neither pushes the other off the page.
static void fit(json_t *ranges, json_t *names, size_t room)
{
    while (json_array_size(ranges) + json_array_size(names) > room) {
        json_t *longer = json_array_size(ranges) >= json_array_size(names) ? ranges : names;
        json_array_remove(longer, json_array_size(longer) - 1);
    }
}

static void print_table(FILE *to, json_t *rows, const char *const *columns)
{
    if (json_array_size(rows) > 0)
        (void)fputc('\n', to);
    table_of_rows(to, rows, columns);
}

static void print_page(FILE *to, const json_t *top, size_t lines)
{
    json_t *shards = json_object_get(top, "shards");
    json_t *ranges = busiest(json_object_get(top, "ranges"));
    json_t *names = busiest(json_object_get(top, "names"));
    add_shares(shards);
    join_tenants(names);
    size_t fixed = TITLE_LINES + 3 * LINES_OVER_A_TABLE + json_array_size(shards);
    fit(ranges, names, lines - min_u64(fixed, lines));

    (void)fprintf(to, "%" PRIu64 " requests in the last %" PRIu64 " ms%s\n", total_requests(shards),
                  report_number(top, "window_ms"),
                  report_flag(top, "partial") ? "; partial: a shard is out of service" : "");
    print_table(to, shards, COLUMNS("shard", LOAD, "share"));
    print_table(to, ranges, COLUMNS("shard", LOAD, "start"));
    print_table(to, names, COLUMNS("shard", "requests", "namespace", "name"));
    json_decref(ranges);
    json_decref(names);
}

static void draw_page(const json_t *top)
{
    char *page = NULL;
    size_t length = 0;
    FILE *to = output_must(open_memstream(&page, &length));
    print_page(to, top, terminal_page_lines());
    (void)fclose(to);
    terminal_draw_page((struct text){page, length});
    free(page);
}

static enum status ask_again(struct report *report, struct fault *fault)
{
    sleep(1);
    return report_fetch(report, report->request, fault);
}

static enum status show(struct report *report, struct fault *fault)
{
    while (report_number(report->json, "window_ms") == 0) // the daemon has only just started
        TRY(ask_again(report, fault));
    if (report_print_json(report))
        return STATUS_OK;
    if (!terminal_can_redraw() || report->invocation->options[OPTION_ONCE]) {
        print_page(stdout, report->json, SIZE_MAX);
        return STATUS_OK;
    }
    for (draw_page(report->json); !ferror(stdout); draw_page(report->json))
        TRY(ask_again(report, fault));
    return STATUS_OK; // main reports the failed write
}

enum exit_code show_top(struct report *report)
{
    struct fault fault;
    enum status status = show(report, &fault);
    return status == STATUS_OK ? EXIT_YES : output_error(report->invocation, status, fault.text);
}
