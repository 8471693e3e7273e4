#include "storage/map_file.h"

#include "storage/document.h"
#include "storage/file.h"

static struct path path_in(const char *folder)
{
    return path_of("%s/map.json", folder);
}

static json_t *interval_to_json(struct interval interval)
{
    return json_pack("[oo]", document_word(interval.start), document_word(interval.last));
}

static bool interval_from_json(json_t *json, struct interval *interval)
{
    const char *start, *last;
    return json_unpack(json, "[ss]", &start, &last) == 0 &&
           document_read_word(start, &interval->start) && document_read_word(last, &interval->last);
}

enum status map_file_write(const char *folder, const struct charter *charter, const struct map *map,
                           struct fault *fault)
{
    json_t *ranges = json_array();
    for (const struct range *range = map->ranges; range < map->ranges + map->range_count; range++)
        json_array_append_new(ranges,
                              json_pack("{s:o, s:i, s:b}", "start", document_word(range->start),
                                        "shard", range->shard, "dedicated", range->dedicated));
    json_t *quarantines = json_array();
    for (size_t i = 0; i < map->quarantine_count; i++)
        json_array_append_new(quarantines, json_pack("{s:o, s:i}", "hashes",
                                                     interval_to_json(map->quarantines[i].interval),
                                                     "cause", map->quarantines[i].cause));
    json_t *closed = json_array();
    for (int space = 0; space < LIMIT_NAMESPACES; space++)
        if (map->closed.spaces[space])
            json_array_append_new(closed, json_integer(space));
    const struct move *move = &map->move;
    // clang-format off
    json_t *document = json_pack(
        "{s:o, s:I, s:b, s:b, s:{s:i, s:I, s:o, s:i, s:i, s:I}, s:b, s:o, s:o, s:o}",
        "store", document_word(charter->store_id), "epoch", (json_int_t)map->epoch,
        "balancing", map->balancing, "spreading", map->spreading,
        "move", "phase", move->phase, "epoch", (json_int_t)move->epoch,
                "hashes", interval_to_json(move->interval), "from", move->from, "to", move->to,
                "rate", (json_int_t)move->rate,
        "closed", map->closed.everywhere, "closed_namespaces", closed,
        "ranges", ranges, "quarantines", quarantines);
    // clang-format on
    return document_write(path_in(folder).text, document, fault);
}

static bool move_from_json(json_t *json, struct move *move)
{
    int phase, from, to;
    json_int_t epoch, rate;
    json_t *hashes;
    if (json_unpack(json, "{s:i, s:I, s:o, s:i, s:i, s:I}", "phase", &phase, "epoch", &epoch,
                    "hashes", &hashes, "from", &from, "to", &to, "rate", &rate) != 0)
        return false;
    *move = (struct move){.phase = (enum move_phase)phase,
                          .epoch = (uint64_t)epoch,
                          .from = (uint16_t)from,
                          .to = (uint16_t)to,
                          .rate = (uint64_t)rate};
    return interval_from_json(hashes, &move->interval);
}

static bool range_from_json(json_t *json, struct range *range)
{
    const char *start;
    int shard, dedicated;
    if (json_unpack(json, "{s:s, s:i, s:b}", "start", &start, "shard", &shard, "dedicated",
                    &dedicated) != 0)
        return false;
    *range = (struct range){.shard = (uint16_t)shard, .dedicated = dedicated};
    return document_read_word(start, &range->start);
}

static bool quarantine_from_json(json_t *json, struct quarantine *quarantine)
{
    json_t *hashes;
    int cause;
    if (json_unpack(json, "{s:o, s:i}", "hashes", &hashes, "cause", &cause) != 0)
        return false;
    quarantine->cause = (enum quarantine_cause)cause;
    return quarantine->cause < CAUSES && interval_from_json(hashes, &quarantine->interval);
}

static bool closure_from_json(json_t *document, struct closure *closure)
{
    int everywhere;
    json_t *spaces;
    if (json_unpack(document, "{s:b, s:o}", "closed", &everywhere, "closed_namespaces", &spaces) !=
        0)
        return false;
    closure->everywhere = everywhere;
    for (size_t i = 0; i < json_array_size(spaces); i++)
        closure->spaces[(size_t)json_integer_value(json_array_get(spaces, i)) % LIMIT_NAMESPACES] =
            true;
    return true;
}

static bool map_from_json(json_t *document, const struct charter *charter, struct map *map)
{
    const char *store;
    uint64_t store_id;
    json_int_t epoch;
    int balancing, spreading;
    json_t *move, *ranges, *quarantines;
    if (json_unpack(document, "{s:s, s:I, s:b, s:b, s:o, s:o, s:o}", "store", &store, "epoch",
                    &epoch, "balancing", &balancing, "spreading", &spreading, "move", &move,
                    "ranges", &ranges, "quarantines", &quarantines) != 0)
        return false;
    map->epoch = (uint64_t)epoch;
    map->balancing = balancing;
    map->spreading = spreading;
    map->range_count = json_array_size(ranges);
    map->quarantine_count = json_array_size(quarantines);
    bool sound = document_read_word(store, &store_id) && store_id == charter->store_id &&
                 move_from_json(move, &map->move) && closure_from_json(document, &map->closed) &&
                 map->range_count <= LIMIT_RANGES && map->quarantine_count <= LIMIT_QUARANTINES;
    for (size_t i = 0; sound && i < map->range_count; i++)
        sound = range_from_json(json_array_get(ranges, i), &map->ranges[i]);
    for (size_t i = 0; sound && i < map->quarantine_count; i++)
        sound = quarantine_from_json(json_array_get(quarantines, i), &map->quarantines[i]);
    return sound && map_is_valid(map, charter->shard_count);
}

enum status map_file_read(const char *folder, const struct charter *charter, struct map **map,
                          struct fault *fault)
{
    struct path path = path_in(folder);
    json_t *document = json_load_file(path.text, JSON_REJECT_DUPLICATES, NULL);
    *map = map_new_even(1);
    bool sound =
        document != NULL && document_verify(document) && map_from_json(document, charter, *map);
    json_decref(document);
    if (!sound)
        return FAIL(fault, STATUS_DAMAGED,
                    "%s is missing, damaged or another store's; restore the store from a copy",
                    path.text);
    return STATUS_OK;
}
