#include "tests/sim/coverage.h"

#include "tests/sim/world.h"

#include <stdio.h>
#include <string.h>

enum {
    DETAILS_MOST = 10
};

static struct row {
    const char *what;
    const char *details[DETAILS_MOST];
    uint64_t counts[DETAILS_MOST];
} rows[] = {
    {.what = "source crashed",
     {"preparing", "copying", "catching up", "sealed", "aborted", "giving", "given", "cleaning",
      "done"}},
    {.what = "target crashed", {"clearing", "receiving", "discarding", "taken", "verified"}},
    {.what = "steward crashed", {"planned", "cancelled", "published", "cleaning"}},
    {.what = "saga's lead crashed", {"holding", "agreed", "committing"}},
    {.what = "source",
     {"done", "aborted", "unsealed", "held requests", "froze while copying",
      "froze while catching up", "spilled", "read cold", "gave with sagas", "gave with holds"}},
    {.what = "target", {"froze", "spilled", "held requests", "took holds"}},
    {.what = "message", {"lost", "late", "repeated", "forwarded"}},
    {.what = "journal write", {"lost", "torn", "landed", "cached"}},
    {.what = "failed ingestion", {"lost", "landed"}},
    {.what = "failed map write", {"lost", "landed"}},
    {.what = "clock", {"stepped", "leapt"}},
    {.what = "call", {"agreed", "refused", "turned away", "in doubt", "repeated with its key"}},
    {.what = "report", {"partial"}},
};

void reach(const char *what, const char *detail)
{
    for (struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (row->what[0] != what[0] || strcmp(row->what, what) != 0)
            continue;
        for (size_t i = 0; i < DETAILS_MOST && row->details[i] != NULL; i++)
            row->counts[i] += strcmp(row->details[i], detail) == 0;
    }
}

bool coverage_report(void)
{
    bool complete = true;
    for (const struct row *row = rows; row < rows + COUNT_OF(rows); row++) {
        printf("%s:", row->what);
        for (size_t i = 0; i < DETAILS_MOST && row->details[i] != NULL; i++) {
            printf("%s %s %ju", i > 0 ? "," : "", row->details[i], (uintmax_t)row->counts[i]);
            complete &= row->counts[i] > 0;
        }
        putchar('\n');
    }
    return complete;
}
