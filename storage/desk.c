#include "storage/desk.h"

#include "core/rules.h"

enum {
    PREFETCH_GROUP = 64
};

static bool read_record(struct ledger *ledger, struct text key, struct text *value)
{
    struct desk *desk = CONTAINER_OF(ledger, struct desk, ledger);
    enum whereabouts found = books_find(desk->books, key, value);
    desk->saw_pending |= found == FOUND_PENDING;
    if (found != FOUND_NOT_IN_MEMORY)
        return true;

    const struct reading *reading = desk->gate == NULL ? NULL : gate_reading(desk->gate, key);
    if (reading == NULL) {
        desk->wanted = reading_new(key);
        return false;
    }
    *value =
        reading->value == NULL ? TEXT("") : (struct text){reading->value, reading->value_length};
    if (table_room(&desk->books->live) >= 2 * LEDGER_WRITE_MOST)
        table_copy(&desk->books->live, key, *value);
    else
        desk->cache_is_full = true;
    return true;
}

static char *write_record(struct ledger *ledger, struct text key, size_t length)
{
    struct desk *desk = CONTAINER_OF(ledger, struct desk, ledger);
    desk->saw_pending = true;
    return table_change(&desk->books->live, key, length);
}

void desk_open(struct desk *desk, struct guest *guest, struct books *books, const struct map *map)
{
    *desk = (struct desk){
        .ledger = {.read = read_record, .write = write_record},
        .books = books,
        .map = map,
        .gates = {.guest = guest, .db = books->archive.db, .shard = books->archive.shard},
    };
}

static void fail(struct desk *desk, struct request *request, enum status status, const char *why)
{
    request_fail(request, status, why);
    list_push(&desk->answered, &request->link);
}

// True if the request has been failed, because the desk cannot take it at present.
static bool turn_away(struct desk *desk, struct request *request)
{
    if (desk->closed != NULL)
        fail(desk, request, STATUS_UNAVAILABLE, desk->closed);
    else if (desk->crowded != NULL && command_by_op(request->op)->changes)
        fail(desk, request, STATUS_TRYAGAIN, desk->crowded);
    else
        return false;
    return true;
}

static bool can_go_on(const struct desk *desk)
{
    return desk->closed != NULL || desk->crowded != NULL ||
           (desk_has_room(desk) &&
            !id_worker_must_wait(&desk->ledger.ids, desk->ledger.now_ms, ID_BORROW_CLAIM_MS));
}

// False if the request is now first at a gate, waiting for a read.
static bool decide(struct desk *desk, struct request *request, struct gate *gate)
{
    if (turn_away(desk, request))
        return true;
    desk->gate = gate;
    desk->saw_pending = false;
    if (rules_decide(&desk->ledger, request)) {
        list_push(desk->saw_pending ? &desk->pending : &desk->answered, &request->link);
        return true;
    }
    if (gate == NULL)
        gate = gates_add(&desk->gates, request->hash);
    list_push_front(&gate->queue, &request->link);
    gate_read(gate, desk->wanted);
    return false;
}

static void work_gates(struct desk *desk)
{
    while (desk->gates.open.first != NULL && can_go_on(desk)) {
        struct gate *gate = list_pop(&desk->gates.open);
        struct request *request = list_pop(&gate->queue);
        if (gate->status != STATUS_OK) // P4
            fail(desk, request, STATUS_UNAVAILABLE,
                 "this name's record cannot be read; the daemon's log names the cause");
        else if (!decide(desk, request, gate))
            continue;
        gate_forget(gate);
        if (gate->queue.first == NULL)
            gates_remove(gate);
        else
            list_push_front(&desk->gates.open, &gate->task.link);
    }
}

static void work_ids(struct desk *desk)
{
    struct ledger *ledger = &desk->ledger;
    while (desk->wanting_ids.first != NULL && can_go_on(desk) &&
           (desk->closed != NULL ||
            !id_worker_must_wait(&ledger->ids, ledger->now_ms, ID_BORROW_NEXTID_MS))) {
        struct request *request = list_pop(&desk->wanting_ids);
        if (turn_away(desk, request))
            continue;
        rules_issue_ids(ledger, request);
        bool covered = ledger->ids.floor <= desk->durable_ceiling; // P5
        list_push(covered ? &desk->answered : &desk->pending, &request->link);
    }
}

static void admit(struct desk *desk, struct request *request)
{
    struct gate *gate = gates_find(&desk->gates, request->hash);
    if (map_find(desk->map, request->hash)->shard != desk->gates.shard) // P4
        fail(desk, request, STATUS_TRYAGAIN, "the request reached a shard that does not own it");
    else if (gate != NULL)
        list_push(&gate->queue, &request->link);
    else
        decide(desk, request, NULL);
}

// Starts the cache misses of the next requests all at once, so that their page walks overlap.
static void prefetch(const struct desk *desk, const struct link *link)
{
    for (unsigned i = 0; i < PREFETCH_GROUP && link != NULL; i++, link = link->next)
        books_prefetch(desk->books, CONTAINER_OF(link, struct request, link)->hash);
}

struct request *desk_work(struct desk *desk, struct list *inbox)
{
    work_gates(desk);
    unsigned taken = 0;
    struct request *own = NULL;
    while (own == NULL && inbox->first != NULL && can_go_on(desk) &&
           desk->gates.reads_under_way < GATE_READS_MOST) {
        if (taken++ % PREFETCH_GROUP == 0 && desk->closed == NULL)
            prefetch(desk, inbox->first);
        struct request *request = list_pop(inbox);
        enum route route = command_by_op(request->op)->route;
        if (route == ROUTE_BY_NAME)
            admit(desk, request);
        else if (route == ROUTE_HOME)
            list_push(&desk->wanting_ids, &request->link);
        else
            own = request;
    }
    work_ids(desk);
    return own;
}
