#include "tests/sim/node.h"

#include "storage/map_file.h"
#include "tests/sim/disk.h"
#include "tests/sim/links.h"
#include "tests/sim/watch.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define STALL_MOST_US (200 * US_PER_MS)

struct cluster cluster;

static struct node *node_of(struct host *host)
{
    return CONTAINER_OF(host, struct node, host);
}

static uint64_t latency_us(uint64_t most_us)
{
    return roughly(20, strikes(HAZARD_STALL) ? STALL_MOST_US : most_us);
}

void node_wake(struct node *node)
{
    if (node->guest != NULL)
        node->turn_us = min_u64(node->turn_us, world.now_us + below(20));
}

static void end_write(void *subject)
{
    struct node *node = subject;
    struct task *task = node->writing;
    node->writing = NULL;
    bool fails = strikes(HAZARD_WRITE);
    (fails ? disk_write_badly : disk_write)(&node->write);
    if (fails)
        node->write_failed_us = world.now_us;
    task->result = fails ? -EIO : (int)node->write.length;
    task->finish(task);
    node_wake(node);
}

static void start_write(struct host *host, int file, const void *bytes, size_t length,
                        uint64_t offset, struct task *task)
{
    struct node *node = node_of(host);
    CHECK(node->writing == NULL, "two journal writes are in flight");
    node->writing = task;
    node->write = (struct journal_write){file, bytes, length, offset};
    world_schedule(latency_us(500), (struct event){end_write, node, &node->life});
}

static void finish_task(void *subject)
{
    struct task *task = subject;
    struct node *node = node_of(task->home);
    task->finish(task);
    node_wake(node);
}

static void finish_later(struct host *host, struct task *task)
{
    task->home = host;
    world_schedule(latency_us(500), (struct event){finish_task, task, &node_of(host)->life});
}

static void run_task(void *subject)
{
    struct task *task = subject;
    task->run(task);
    finish_later(task->home, task);
}

static void offload(struct host *host, enum lane lane, struct task *task)
{
    task->home = host;
    world_schedule(latency_us(lane == LANE_READ ? 1000 : 8000),
                   (struct event){run_task, task, &node_of(host)->life});
}

static void answer(struct host *host, struct list *requests)
{
    for (struct request *request; (request = list_pop(requests)) != NULL;)
        links_answer(node_of(host), request);
}

static void send_request(struct host *host, struct request *request, unsigned shard)
{
    links_send(node_of(host), request, &cluster.nodes[shard]);
}

void log_line(const char *format, ...) __asm__("__wrap_warnx");
void log_line(const char *format, ...)
{
    if (!world.tracing)
        return;
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    world_trace("log: %s", line);
}

static void start(void *subject)
{
    struct node *node = subject;
    TRACE("node %u starts", node->number);
    if (node == steward_node()) {
        node->charter.map = map_copy(disk_map());
        steward_open(&cluster.steward, &node->charter, "");
        node->guest = &cluster.steward.guest;
        node->courier = &cluster.steward.courier;
    } else {
        node->shard = shard_new("", &node->db, &node->charter, node->number,
                                (struct books_sizes){BOOKS_TABLE_LEAST, 4 * KIB}, NULL);
        CHECK(shard_recover(node->shard) != STATUS_DAMAGED, "P2: %s", node->shard->problem.text);
        node->guest = &node->shard->guest;
        node->courier = &node->shard->desk.courier;
    }
    node->guest->host = &node->host;
    node->uptime_us = roughly(US_PER_S, 1000 * US_PER_S);
    node->down_since_us = NEVER;
    node_wake(node);
}

static void stop(struct node *node)
{
    if (node->shard != NULL) {
        shard_free(node->shard);
    } else if (node->guest != NULL) {
        steward_close(&cluster.steward);
        free(node->charter.map);
    }
    node->life++;
    node->guest = NULL;
    node->shard = NULL;
    node->writing = NULL;
    node->turn_us = NEVER;
}

void node_crash(struct node *node)
{
    if (node->guest == NULL)
        return;
    TRACE("node %u crashes", node->number);
    watch_crash(node);
    for (size_t i = 0; node->shard != NULL && i < 2; i++)
        disk_cut_power(node->shard->books.journal.segments[i].file);
    if (node->writing != NULL)
        disk_write_badly(&node->write);
    stop(node);
    node->db.snapshot = NULL;
    node->db.has_failed = false;
    node->write_failed_us = 0;
    node->down_since_us = world.now_us;
    links_note_crash(node);
    world_schedule(roughly(100, 300 * US_PER_MS), (struct event){start, node, NULL});
}

static void hear_of_map(void *subject)
{
    struct node *node = subject;
    node->charter.map = disk_map();
    node_wake(node);
}

void nodes_announce_map(void)
{
    watch_map(disk_map());
    for (struct node *node = cluster.nodes; node < steward_node(); node++)
        world_schedule(latency_us(4000), (struct event){hear_of_map, node, NULL});
}

// The first segments are short, so that the first freezes come at any point.
static enum status lay_out(struct node *node, const struct map *map, struct fault *fault)
{
    struct interval plot = map_interval(map, node->number);
    TRY(archive_create(&node->db, node->number, node->charter.store_id,
                       node->number < map->range_count ? &plot : NULL, START_MS, fault));
    struct journal journal;
    journal_start(&journal, "", &node->charter, node->number);
    enum status status = STATUS_OK;
    for (unsigned i = 0; i < 2 && status == STATUS_OK; i++)
        status = journal_prepare(&journal, i, (10 + below(60)) * JOURNAL_BLOCK, fault);
    journal_close(&journal);
    return status;
}

void nodes_begin(void)
{
    cluster = (struct cluster){.shard_count = 2 + (unsigned)below(SHARDS_MOST - 1)};
    cluster.skew_most_us = world.odds[HAZARD_CLOCK] == 0 ? 0 : roughly(US_PER_MS, 5 * US_PER_S);
    for (unsigned number = 0; number <= cluster.shard_count; number++)
        cluster.nodes[number] = (struct node){
            .host = {start_write, offload, answer, send_request, finish_later},
            .number = number,
            .charter = {.store_id = 1,
                        .seed = world.seed,
                        .ids = ID_DEFAULT_LAYOUT,
                        .shard_count = cluster.shard_count},
            .turn_us = NEVER,
            .skew_us = below(cluster.skew_most_us),
        };
    disk_reset();
    // The last shard may be new, and have nothing yet.
    struct map *map = map_new_even(cluster.shard_count - one_in(4));
    map->spreading = map->range_count < cluster.shard_count;
    struct fault fault;
    CHECK(map_file_write("", &steward_node()->charter, map, &fault) == STATUS_OK, "%s", fault.text);
    for (struct node *node = cluster.nodes; node < steward_node(); node++) {
        node->charter.map = disk_map();
        CHECK(lay_out(node, map, &fault) == STATUS_OK, "%s", fault.text);
        start(node);
    }
    start(steward_node());
    free(map);
}

void nodes_end(void)
{
    for (struct node *node = cluster.nodes; node <= steward_node(); node++)
        stop(node);
}

// Timers fire late, and ever later in the calm, so that waiting out a long pause costs little.
static uint64_t slack_us(void)
{
    uint64_t calm_for_us = world.now_us - min_u64(world.now_us, world.calm_us);
    return 1 + below(1000) + min_u64(calm_for_us / 16, 100 * US_PER_MS);
}

static void take_turn(struct node *node)
{
    struct instant now = {START_MS * US_PER_MS + world.now_us + node->skew_us,
                          node->uptime_us + world.now_us};
    node->turn_us = NEVER;
    struct list *sweepers = node->shard != NULL && strikes(HAZARD_BACKLOG)
                                ? &node->shard->books.sweep.idle
                                : &(struct list){0};
    struct list busy = list_take(sweepers);
    uint64_t due_us = node->guest->turn(node->guest, now);
    list_append(sweepers, &busy);
    if (due_us != NEVER)
        node->turn_us = min_u64(node->turn_us,
                                max_u64(due_us, now.monotonic_us) - node->uptime_us + slack_us());
    watch_turn(node);
}

void nodes_step(void)
{
    struct node *next = cluster.nodes;
    for (struct node *node = next + 1; node <= steward_node(); node++)
        next = node->turn_us < next->turn_us ? node : next;
    if (world_next_us() <= next->turn_us) {
        CHECK(world_next_us() != NEVER, "everything has come to a halt");
        world_step();
    } else {
        world.now_us = max_u64(world.now_us, next->turn_us);
        take_turn(next);
    }
}
