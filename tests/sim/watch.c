#include "tests/sim/watch.h"

#include "tests/sim/coverage.h"
#include "tests/sim/disk.h"

enum {
    MOVES_MOST = 256
};

static const char *const departures[] = {"none",    "preparing", "copying", "catching up", "sealed",
                                         "aborted", "giving",    "given",   "cleaning",    "done"};
static const char *const arrivals[] = {"none",  "clearing", "receiving", "discarding",
                                       "taken", "verified", "doubtful"};
static const char *const phases[] = {"none",      "planned", "cancelled",
                                     "published", "doubted", "cleaning"};
static const char *const saga_states[] = {"holding", "agreed", "committing"};

static struct interval moved[MOVES_MOST];
static size_t move_count;

void watch_begin(void)
{
    move_count = 0;
}

bool watch_has_moved(uint64_t hash)
{
    for (size_t i = 0; i < move_count; i++)
        if (interval_has(moved[i], hash))
            return true;
    return false;
}

static void crash(void *node)
{
    node_crash(node);
}

static void ambush(struct node *node)
{
    if (strikes(HAZARD_AMBUSH))
        world_schedule(one_in(2) ? 0 : roughly(10, 1000), (struct event){crash, node, &node->life});
}

void watch_map(const struct map *map)
{
    const struct move *move = &map->move;
    TRACE("map %ju has %zu ranges; move %ju of %016jx-%016jx from %u to %u: %s",
          (uintmax_t)map->epoch, map->range_count, (uintmax_t)move->epoch,
          (uintmax_t)move->interval.start, (uintmax_t)move->interval.last, move->from, move->to,
          phases[move->phase]);
    if (move->epoch == map->epoch) {
        CHECK(move_count < MOVES_MOST, "the moves do not end");
        moved[move_count++] = move->interval;
    }
    ambush(steward_node());
}

void watch_crash(struct node *node)
{
    if (node->shard == NULL) {
        reach("steward crashed", phases[disk_map()->move.phase]);
        return;
    }
    const struct desk *desk = &node->shard->desk;
    reach("source crashed", departures[desk->handover.departure.side.state]);
    reach("target crashed", arrivals[desk->handover.arrival.side.state]);
    struct walk walk = {0};
    for (const struct saga *saga; (saga = index_walk(&desk->sagas.index, &walk)) != NULL;)
        reach("saga's lead crashed", saga_states[saga->state]);
    node->seen.version = 0;
}

static void check_sole_owner(const struct node *node)
{
    const struct territory *own = &node->shard->desk.ledger.territory;
    for (const struct node *other = cluster.nodes; other < steward_node(); other++)
        for (size_t i = 0; other != node && other->shard != NULL && i < own->count; i++)
            CHECK(!territory_meets(&other->shard->desk.ledger.territory, own->plots[i].interval),
                  "P1: shards %u and %u both own %016jx", node->number, other->number,
                  (uintmax_t)own->plots[i].interval.start);
}

static void reach_if(bool reached, const char *what, const char *detail)
{
    if (reached)
        reach(what, detail);
}

static void watch_source(const struct desk *desk, struct sighting was, struct sighting is)
{
    bool stepped = is.departure != was.departure;
    bool froze = is.frozen_sequence != was.frozen_sequence;
    bool streams = is.departure >= DEPARTURE_COPYING && is.departure <= DEPARTURE_SEALED;
    bool gave = stepped && is.departure == DEPARTURE_GIVING;
    reach_if(stepped, "source", departures[is.departure]);
    reach_if(was.departure == DEPARTURE_SEALED && is.departure == DEPARTURE_CATCHING_UP, "source",
             "unsealed");
    reach_if(streams && froze, "source",
             is.departure == DEPARTURE_COPYING ? "froze while copying" : "froze while catching up");
    reach_if(streams && is.spills > was.spills, "source", "spilled");
    reach_if(streams && is.cold_reads > was.cold_reads, "source", "read cold");
    reach_if(gave && desk->held.first != NULL, "source", "held requests");
    reach_if(gave && is.sagas > 0, "source", "gave with sagas");
    reach_if(gave && is.holds < was.holds, "source", "gave with holds");
}

static void watch_target(const struct desk *desk, struct sighting was, struct sighting is)
{
    if (was.arrival != ARRIVAL_RECEIVING)
        return;
    reach_if(is.frozen_sequence != was.frozen_sequence, "target", "froze");
    reach_if(is.spills > was.spills, "target", "spilled");
    reach_if(desk->held.first != NULL, "target", "held requests");
    reach_if(is.arrival == ARRIVAL_TAKEN && was.holds > 0, "target", "took holds");
}

static void watch_shard(struct node *node)
{
    const struct shard *shard = node->shard;
    const struct desk *desk = &shard->desk;
    struct sighting was = node->seen;
    struct sighting is = node->seen = (struct sighting){
        .departure = desk->handover.departure.side.state,
        .arrival = desk->handover.arrival.side.state,
        .version = desk->ledger.territory.version,
        .spills = shard->spills,
        .cold_reads = desk->gates.reads,
        .frozen_sequence = shard->books.frozen.sequence,
        .sagas = desk->sagas.index.count,
        .holds = desk->holds.index.count,
    };
    cluster.latest_ms = max_u64(cluster.latest_ms, desk->ledger.now_ms);
    CHECK(shard->state != SHARD_DAMAGED, "P2: %s", shard->problem.text);
    if (is.version != was.version)
        check_sole_owner(node);
    // Real reads would take thousands of names to fill a table.
    bool is_moving = (is.departure >= DEPARTURE_COPYING && is.departure <= DEPARTURE_SEALED) ||
                     is.arrival == ARRIVAL_RECEIVING;
    if (is_moving && strikes(HAZARD_FREEZE))
        node->shard->desk.cache_is_full = true;
    watch_source(desk, was, is);
    watch_target(desk, was, is);
    if (is.frozen_sequence != was.frozen_sequence)
        TRACE("node %u freezes its table", node->number);
    if (is.departure != was.departure || is.arrival != was.arrival) {
        TRACE("node %u: as a source %s, as a target %s", node->number, departures[is.departure],
              arrivals[is.arrival]);
        ambush(node);
    } else if ((is.sagas != was.sagas || is.holds != was.holds) && one_in(16)) {
        ambush(node);
    }
}

void watch_turn(struct node *node)
{
    if (node->shard != NULL)
        watch_shard(node);
    if (strikes(HAZARD_CRASH))
        node_crash(node);
}

static const char *unrest_of(const struct shard *shard)
{
    if (shard == NULL || shard->state != SHARD_SERVING || shard->resuming || shard->chore_failing)
        return "a shard is out of service";
    const struct desk *desk = &shard->desk;
    if (desk->sagas.index.count + desk->holds.index.count > 0)
        return "a saga has not ended";
    uint64_t arrival = desk->handover.arrival.side.state;
    if (desk->map != disk_map() || (arrival != ARRIVAL_NONE && arrival != ARRIVAL_VERIFIED))
        return "a target has not finished";
    return NULL;
}

const char *watch_unrest(void)
{
    const struct director *director = &cluster.steward.director;
    if (steward_node()->guest == NULL || director->saving || disk_map()->spreading ||
        disk_map()->move.phase != MOVE_NONE)
        return "a move has not ended";
    for (const struct job *job = director->jobs; job < director->jobs + JOBS_KEPT; job++)
        if (job->id != 0 && job->state <= JOB_RUNNING)
            return "a job has not ended";
    const char *unrest = NULL;
    for (const struct node *node = cluster.nodes; node < steward_node() && unrest == NULL; node++)
        unrest = unrest_of(node->shard);
    return unrest;
}
