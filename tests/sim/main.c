// dibs-sim: runs the shards and the steward through a storm of faults, and then a calm in which all
// must end and add up.
#include "core/text.h"
#include "tests/sim/clients.h"
#include "tests/sim/coverage.h"
#include "tests/sim/links.h"
#include "tests/sim/meddler.h"
#include "tests/sim/watch.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#define PATIENCE_US (300 * US_PER_S)
// An audit sweeps what the sweep has passed over, once that is a minute overdue.
#define OVERDUE_US (62 * US_PER_S)

enum {
    STEPS_MOST = 5000000
};

static void settle(void)
{
    uint64_t limit_us = world.now_us + PATIENCE_US;
    for (unsigned steps = 0;; steps++) {
        const char *unrest = links_open_calls() > 0 ? "a call has no answer" : watch_unrest();
        if (unrest == NULL)
            return;
        CHECK(world.now_us < limit_us && steps < STEPS_MOST, "the faults have stopped, but %s",
              unrest);
        nodes_step();
    }
}

static struct audit audit(void)
{
    meddler_order_audit();
    settle();
    struct audit verdict = cluster.steward.director.verdict;
    CHECK(verdict.finding_count + verdict.gaps == 0, "the last audit is not clean");
    return verdict;
}

static void check_counts(struct tally expected)
{
    struct audit verdict = audit();
    struct tally counted = {0};
    for (const struct node *node = cluster.nodes; node < steward_node(); node++)
        tally_add(&counted, territory_tally(&node->shard->desk.ledger.territory), 1);
    CHECK(!verdict.partial, "P7: the last audit is partial");
    CHECK(counted.names == expected.names && counted.reservations == expected.reservations &&
              memcmp(&counted, &verdict.tally, sizeof counted) == 0,
          "there are %ju names and %ju reservations; the shards count %ju and %ju, and the audit "
          "%ju and %ju",
          (uintmax_t)expected.names, (uintmax_t)expected.reservations, (uintmax_t)counted.names,
          (uintmax_t)counted.reservations, (uintmax_t)verdict.tally.names,
          (uintmax_t)verdict.tally.reservations);
}

static void run(uint64_t seed, bool tracing)
{
    world_begin(seed, tracing);
    watch_begin();
    nodes_begin();
    world.calm_us = roughly(100 * US_PER_MS, 1500 * US_PER_MS);
    clients_begin();
    meddler_begin();
    while (world.now_us < world.calm_us)
        nodes_step();
    TRACE("the faults stop");
    settle();
    world.calm_us = world.now_us += OVERDUE_US;
    audit();
    clients_look_up_all();
    settle();
    check_counts(clients_check());
    nodes_end();
    links_end();
    world_end();
}

// The daemon's own assertions end here. Nothing runs afterwards, so any call is safe enough.
static void on_signal(int number)
{
    world_fail("%s", strsignal(number)); // NOLINT(bugprone-signal-handler,cert-sig30-c)
}

int main(int count, char **words)
{
    bool tracing = count == 3 && strcmp(words[1], "--trace") == 0;
    uint64_t first = 0;
    uint64_t last = 0;
    if (count != 3 || !text_to_number(text_of(words[tracing ? 2 : 1]), &first) ||
        !text_to_number(text_of(words[2]), &last) || first > last) {
        (void)fputs("usage: dibs-sim FIRST-SEED LAST-SEED\n       dibs-sim --trace SEED\n", stderr);
        return 2;
    }
    (void)signal(SIGABRT, on_signal);
    (void)signal(SIGSEGV, on_signal);
    for (uint64_t seed = first; seed - first <= last - first; seed++)
        run(seed, tracing);
    printf("seeds %ju to %ju passed\n", (uintmax_t)first, (uintmax_t)last);
    if (tracing || coverage_report())
        return EXIT_SUCCESS;
    puts("but some situations were never reached; run more seeds");
    return 3;
}
