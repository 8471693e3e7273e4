#include "tests/sim/meddler.h"

#include "tests/sim/coverage.h"
#include "tests/sim/disk.h"
#include "tests/sim/links.h"

#include <stdlib.h>

#define LEAP_US (3600 * US_PER_S)

static void check_partial(const struct request *request, uint64_t sent_us)
{
    for (const struct node *node = cluster.nodes; node < steward_node(); node++) {
        if (node->down_since_us >= sent_us)
            continue;
        CHECK(strstr(request->document, "\"partial\":true") != NULL,
              "P7: a report misses shard %u, and does not say so", node->number);
        reach("report", "partial");
    }
}

static void hear(void *sent_us, struct request *request, const struct node *by,
                 __attribute__((unused)) bool arrived)
{
    if (by != NULL && request->op == OP_RANGES && request->status == STATUS_OK)
        check_partial(request, *(uint64_t *)sent_us);
    TRACE("%s: %s", command_by_op(request->op)->name, by != NULL ? request->document : "lost");
    free(request->document);
}

static void order(struct request wanted)
{
    struct request *request = world_allocate(sizeof *request);
    *request = wanted;
    uint64_t *sent_us = world_allocate(sizeof *sent_us);
    *sent_us = world.now_us;
    links_call(request, steward_node(), hear, sent_us);
}

void meddler_order_audit(void)
{
    order((struct request){.op = OP_AUDIT});
}

static void operate(void)
{
    static const enum op ops[] = {OP_MOVE, OP_MOVE,  OP_MOVE,  OP_MOVE,      OP_MOVE,
                                  OP_MOVE, OP_SPLIT, OP_MERGE, OP_REBALANCE, OP_DEDICATE};
    const struct map *map = disk_map();
    const struct range *range = &map->ranges[below(map->range_count)];
    struct request request = {.op = (uint8_t)ops[below(COUNT_OF(ops))], .hash = range->start};
    request.id = (range->shard + 1 + below(cluster.shard_count - 1)) % cluster.shard_count;
    if (request.op == OP_MOVE && one_in(2))
        request.count = (uint32_t)roughly(40, 4000);
    order(request);
}

static void step_clock(struct node *node)
{
    bool leaps = one_in(20);
    reach("clock", leaps ? "leapt" : "stepped");
    node->skew_us = leaps ? LEAP_US : below(cluster.skew_most_us);
    TRACE("node %u's wall clock is %ju us ahead", node->number, (uintmax_t)node->skew_us);
}

static bool has_job_waiting(void)
{
    const struct job *job =
        director_job(&cluster.steward.director, cluster.steward.director.last_job);
    return job != NULL && job->state == JOB_QUEUED;
}

static void meddle(void *subject)
{
    if (world.now_us >= world.calm_us)
        return;
    struct node *node = &cluster.nodes[below(cluster.shard_count + 1)];
    if (strikes(HAZARD_CLOCK))
        step_clock(node);
    if (strikes(HAZARD_PARTITION)) {
        TRACE("node %u is cut off", node->number);
        node->cut_off_until_us = min_u64(world.calm_us, world.now_us + roughly(1000, US_PER_S));
    }
    if (one_in(30))
        order((struct request){.op = OP_CANCELMOVE});
    else if (one_in(30))
        order((struct request){.op = one_in(3) ? OP_RANGES : OP_AUDIT});
    else if (!has_job_waiting() && cluster.steward.request == NULL)
        operate();
    world_schedule(below(world.calm_us / 20), (struct event){meddle, subject, NULL});
}

void meddler_begin(void)
{
    meddle(NULL);
}
