// The steward's commands for ranges, audits and quarantine.
#include "core/ranges/overview.h"
#include "storage/steward.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

static bool take_folder(struct request *request, char folder[LIMIT_FOLDER + 1])
{
    *text_copy(folder, (struct text){request->document, request->count}) = '\0';
    free(request->document);
    request->document = NULL;
    return folder[0] == '/' && strlen(folder) == request->count;
}

static void submit(struct steward *steward, enum job_kind kind)
{
    struct request *request = steward->request;
    struct job wanted = {.kind = kind,
                         .plan = {.interval.start = request->hash,
                                  .to = (uint16_t)min_u64(request->id, LIMIT_CORES)},
                         .rate = request->count};
    if (kind == JOB_BACKUP && !take_folder(request, wanted.folder)) {
        steward_refuse(steward, STATUS_ERR, "a backup's folder is an absolute path");
        return;
    }
    const struct job *job;
    const char *why;
    enum status status = director_submit(&steward->director, wanted, &job, &why);
    if (status == STATUS_OK)
        steward_reply(steward, overview_of_job(job));
    else
        steward_refuse(steward, status, why);
}

static void show_jobs(struct steward *steward)
{
    const struct job *job = director_job(&steward->director, steward->request->id);
    if (!request_has(steward->request, FIELD_JOB))
        steward_reply(steward, overview_of_jobs(&steward->director));
    else if (job != NULL)
        steward_reply(steward, overview_of_job(job));
    else
        steward_refuse(steward, STATUS_ERR,
                       "there is no such job; only the last 32 since the daemon's start are kept");
}

static void reply_once_saved(struct steward *steward, json_t *json)
{
    steward->reply = json;
    steward->wait = STEWARD_FOR_MAP;
}

static void switch_balancer(struct steward *steward)
{
    struct map *map = map_copy(steward->charter->map);
    if (request_has(steward->request, FIELD_MODE))
        map->balancing = steward->request->id;
    reply_once_saved(steward, json_pack("{s:b}", "balancer", map->balancing));
    director_save(&steward->director, map);
}

static void change_closure(struct steward *steward)
{
    const struct request *request = steward->request;
    const struct catalog *catalog = steward->charter->catalog;
    const struct space *space = catalog_find(catalog, request_key(request));
    if (space == NULL && request_has(request, FIELD_NAMESPACE)) {
        steward_refuse(steward, STATUS_NONAMESPACE,
                       "there is no such namespace; a tenant is closed with its namespace");
        return;
    }
    struct map *map = map_copy(steward->charter->map);
    struct closure *closure = &map->closed;
    bool closes = request->op == OP_CLOSE;
    if (space == NULL) {
        *closure = (struct closure){.everywhere = closes};
    } else {
        // To open one of all is to close each of the others.
        for (unsigned number = 0; !closes && closure->everywhere && number < LIMIT_NAMESPACES;
             number++)
            closure->spaces[number] = catalog_at(catalog, (uint16_t)number) != NULL;
        closure->everywhere &= closes;
        closure->spaces[space->number] = closes;
    }
    warnx("%s %.*s", command_by_op(request->op)->name, (int)request->key_length, request->bytes);
    reply_once_saved(steward, overview_of_closure(closure, catalog));
    director_save(&steward->director, map);
}

// Returns NULL, or why it cannot be done.
static const char *edit_quarantines(struct map *map, enum op op, uint64_t hash)
{
    struct interval interval = op == OP_QUARANTINERANGE ? map_interval(map, map_index(map, hash))
                                                        : (struct interval){hash, hash};
    if (interval.start != hash)
        return "no range starts at that hash; see `dibs ranges`";
    if (op == OP_QUARANTINE || op == OP_QUARANTINERANGE) {
        if (map->quarantine_count == LIMIT_QUARANTINES)
            return "there are 256 quarantines, which is the most; lift some";
        map_add_quarantine(map, (struct quarantine){interval, CAUSE_OPERATOR});
        return NULL;
    }
    size_t count = map->quarantine_count;
    for (size_t i = count; i-- > 0;)
        if (map->quarantines[i].interval.start == hash &&
            (op == OP_LIFTRANGE || map->quarantines[i].interval.last == hash))
            map_lift_quarantine(map, i);
    if (map_sets_aside(map, hash) && count == map->quarantine_count)
        return "that lies within a wider quarantine, which is lifted by its start";
    return NULL;
}

static void change_quarantines(struct steward *steward)
{
    const struct request *request = steward->request;
    struct map *map = map_copy(steward->charter->map);
    const char *why = edit_quarantines(map, request->op, request->hash);
    if (why != NULL) {
        free(map);
        steward_refuse(steward, STATUS_ERR, why);
        return;
    }
    warnx("%s at the hash %016" PRIx64, command_by_op(request->op)->name, request->hash);
    reply_once_saved(steward, overview_of_quarantines(map));
    director_save(&steward->director, map);
}

static void ask_every_shard(struct steward *steward, enum phase phase, enum steward_wait wait)
{
    steward->wait = wait;
    steward->answers_awaited = steward->charter->shard_count;
    for (unsigned shard = 0; shard < steward->charter->shard_count; shard++) {
        struct request *message =
            courier_new_for_key(&steward->courier, phase, request_key(steward->request));
        message->index = (uint8_t)shard;
        courier_send_to(&steward->courier, message, shard);
    }
}

static void begin_inspection(struct steward *steward)
{
    uint64_t hash = steward->request->hash;
    steward->reply =
        json_pack("{s:o, s:b, s:b, s:[]}", "hash", overview_hash(hash), "quarantined",
                  map_sets_aside(steward->charter->map, hash), "partial", false, "copies");
}

static void choose(struct steward *steward)
{
    struct request *request = steward->request;
    if (!map_sets_aside(steward->charter->map, request->hash)) {
        steward_refuse(steward, STATUS_ERR, "that name is not quarantined; quarantine it first");
        return;
    }
    warnx("CHOOSE at the hash %016" PRIx64, request->hash);
    begin_inspection(steward);
    struct request *message = courier_copy(&steward->courier, PHASE_IMPOSE, request);
    message->given |= FIELD_BIT(FIELD_FORCE);
    steward->wait = STEWARD_FOR_HOLDER;
    courier_send(&steward->courier, message);
}

static json_t *copy_to_json(const struct map *map, const struct request *answer)
{
    char owner[TEXT_ESCAPED_SIZE(LIMIT_OWNER)];
    // clang-format off
    return json_pack("{s:i, s:b, s:s, s:s, s:o}", "shard", answer->index,
                     "owns", map_find(map, answer->hash)->shard == answer->index,
                     "state", answer->state == NAME_COOLING ? "cooling" : name_state_word(answer->state),
                     "owner", text_escape(request_owner(answer), owner),
                     "id", json_sprintf("%" PRIu64, answer->id));
    // clang-format on
}

void steward_hear_copy(struct steward *steward, const struct request *answer)
{
    if (steward->wait == STEWARD_FOR_HOLDER) {
        if (answer->status == STATUS_OK)
            ask_every_shard(steward, PHASE_SCRUB, STEWARD_FOR_SCRUBS);
        else
            steward_refuse(steward, answer->status, answer->message);
        return;
    }
    if (answer->status != STATUS_OK)
        json_object_set_new(steward->reply, "partial", json_true()); // P7
    else if (steward->wait == STEWARD_FOR_COPIES && answer->state != NAME_FREE)
        json_array_append_new(json_object_get(steward->reply, "copies"),
                              copy_to_json(steward->charter->map, answer));
    if (--steward->answers_awaited > 0)
        return;
    if (steward->wait == STEWARD_FOR_SCRUBS)
        ask_every_shard(steward, PHASE_INSPECT_COPY, STEWARD_FOR_COPIES);
    else
        steward_reply(steward, json_incref(steward->reply));
}

void steward_start_ranges(struct steward *steward)
{
    struct director *director = &steward->director;
    const struct request *request = steward->request;
    switch (request->op) {
    case OP_RANGES:
        steward_reply(steward, overview_of_ranges(director));
        break;
    case OP_WHERE:
        steward_reply(steward, overview_of_hash(director, request->hash));
        break;
    case OP_TOP:
        steward_reply(steward, overview_of_load(director));
        break;
    case OP_JOBS:
        show_jobs(steward);
        break;
    case OP_SPLIT:
        submit(steward, JOB_SPLIT);
        break;
    case OP_MERGE:
        submit(steward, JOB_MERGE);
        break;
    case OP_MOVE:
        submit(steward, JOB_MOVE);
        break;
    case OP_DEDICATE:
        submit(steward, JOB_DEDICATE);
        break;
    case OP_AUDIT:
        submit(steward, JOB_AUDIT);
        break;
    case OP_PURGE:
        submit(steward, JOB_PURGE);
        break;
    case OP_BACKUP:
        submit(steward, JOB_BACKUP);
        break;
    case OP_REBALANCE:
        if (request_has(request, FIELD_DRYRUN))
            steward_reply(steward, overview_of_rebalance(director));
        else
            submit(steward, JOB_REBALANCE);
        break;
    case OP_CANCELMOVE:
        reply_once_saved(steward, json_pack("{s:b}", "cancelled", director_cancel(director)));
        break;
    case OP_BALANCER:
        switch_balancer(steward);
        break;
    case OP_CLOSE:
    case OP_OPEN:
        change_closure(steward);
        break;
    case OP_INSPECT:
        begin_inspection(steward);
        ask_every_shard(steward, PHASE_INSPECT_COPY, STEWARD_FOR_COPIES);
        break;
    case OP_CHOOSE:
        choose(steward);
        break;
    default:
        change_quarantines(steward);
    }
}
