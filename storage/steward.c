#include "storage/steward.h"

#include "storage/map_file.h"

#include <err.h>
#include <stdatomic.h>
#include <stdlib.h>

#define RETRY_US US_PER_S

static void write_map(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, map_task);
    struct fault fault;
    task->result = (int)map_file_write(steward->folder, steward->charter, steward->map, &fault);
    if (task->result != STATUS_OK && !steward->map_fails)
        warnx("%s", fault.text);
}

static void retire_map(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, map_task);
    free(steward->map);
    steward->map = NULL;
    director_saved(&steward->director);
}

static void publish_map(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, map_task);
    steward->writing_map = false;
    steward->map_fails = task->result != STATUS_OK;
    if (steward->map_fails) {
        steward->write_map_us = steward->now_us + RETRY_US;
        return;
    }
    steward->map = atomic_exchange(&steward->charter->map, steward->map);
    task->finish = retire_map;
    steward->guest.host->tour(steward->guest.host, task);
}

static void save(struct director *director, struct map *map)
{
    struct steward *steward = CONTAINER_OF(director, struct steward, director);
    steward->map = map;
    steward->write_map_us = 0;
}

static void start_writing_map(struct steward *steward)
{
    steward->write_map_us = NEVER;
    steward->writing_map = true;
    steward->map_task = (struct task){.run = write_map, .finish = publish_map};
    steward->guest.host->offload(steward->guest.host, LANE_READ, &steward->map_task);
}

void steward_end_request(struct steward *steward)
{
    json_decref(steward->reply);
    steward->reply = NULL;
    list_push(&steward->answered, &steward->request->link);
    steward->request = NULL;
}

void steward_reply(struct steward *steward, json_t *json)
{
    steward->request->document = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    steward_end_request(steward);
}

void steward_refuse(struct steward *steward, enum status status, const char *why)
{
    steward->request->status = (uint8_t)status;
    steward->request->document = strdup(why);
    steward_end_request(steward);
}

static void take_request(struct steward *steward)
{
    enum op op = steward->request->op;
    if (op == OP_NSCREATE || op == OP_NSSET || op == OP_NSLIST) {
        steward_start_namespaces(steward);
    } else if (op == OP_EXPORT) {
        steward_start_export(steward);
    } else if (op == OP_TOKENCREATE || op == OP_TOKENLIST || op == OP_TOKENREVOKE) {
        steward_start_tokens(steward);
    } else {
        steward->wait = STEWARD_FOR_SURVEY;
        steward->round = director_want_round(&steward->director);
    }
}

static bool is_surveyed(const struct steward *steward)
{
    return steward->wait == STEWARD_FOR_SURVEY && steward->director.latest.number >= steward->round;
}

// Returns whether anything was done.
static bool advance_request(struct steward *steward)
{
    static const char unwritable[] = "the map cannot be written; the daemon's log names the cause";
    const struct director *director = &steward->director;
    if (steward->request == NULL) {
        if (steward->guest.reload_wanted && !steward->reloading && !steward->guest.stopping) {
            steward->guest.reload_wanted = false;
            steward_start_tokens(steward);
        }
        if (steward->reloading || (steward->request = list_pop(&steward->guest.inbox)) == NULL)
            return false;
        take_request(steward);
    } else if (steward->wait == STEWARD_FOR_FLUSH) {
        return steward_follow_flush(steward);
    } else if (steward->wait == STEWARD_FOR_MAP && steward->map_fails) {
        steward_refuse(steward, STATUS_UNAVAILABLE, unwritable);
    } else if (steward->wait == STEWARD_FOR_MAP && !director->saving) {
        steward_reply(steward, json_incref(steward->reply));
    } else if (is_surveyed(steward) &&
               (!director->saving || !command_by_op(steward->request->op)->changes)) {
        steward_start_ranges(steward);
    } else if (is_surveyed(steward) && steward->map_fails) {
        steward_refuse(steward, STATUS_TRYAGAIN, unwritable);
    } else {
        return false;
    }
    return true;
}

static uint64_t turn(struct guest *guest, struct instant now)
{
    struct steward *steward = CONTAINER_OF(guest, struct steward, guest);
    if (steward->now_us == 0)
        steward->courier.random = steward->charter->seed ^ now.wall_us;
    steward->now_us = now.monotonic_us;
    for (struct request *answer; (answer = list_pop(&steward->courier.returned)) != NULL;) {
        if (answer->phase == PHASE_SURVEY) {
            director_hear(&steward->director, answer);
            continue;
        }
        steward_hear_copy(steward, answer);
        courier_discard(&steward->courier, answer);
    }
    while (advance_request(steward))
        continue;
    guest->host->answer(guest->host, &steward->answered);
    struct deputy *deputy = steward->deputy;
    if (deputy != NULL)
        deputy->turn(deputy, now);
    guest->stopped = guest->stopping && steward->request == NULL && !steward->reloading &&
                     !steward->writing_map && (deputy == NULL || !deputy->busy);
    if (guest->stopping)
        return NEVER;
    if (now.monotonic_us >= steward->write_map_us)
        start_writing_map(steward);
    return min_u64(steward->write_map_us, director_turn(&steward->director, now.monotonic_us));
}

void steward_open(struct steward *steward, struct charter *charter, const char *folder)
{
    *steward = (struct steward){
        .guest.turn = turn,
        .charter = charter,
        .folder = folder,
        .director = {.charter = charter, .courier = &steward->courier, .save = save},
        .write_map_us = NEVER,
    };
    courier_open(&steward->courier, &steward->guest, charter);
}

void steward_close(struct steward *steward)
{
    courier_close(&steward->courier);
    json_decref(steward->reply);
    free(steward->map);
}
