#include "storage/shard/desk.h"

#include "core/claims/rules.h"

#include <stdlib.h>

enum {
    PREFETCH_GROUP = 64,
    PATROL_MS = 100,
    HELD_MOST_MS = 2000,
    HOPS_MOST = 8,
    READS_BESIDE_FILTER_LOAD = 2, // more would take the CPU from it
};

static bool read_record(struct ledger *ledger, struct text key, struct text *value)
{
    struct desk *desk = CONTAINER_OF(ledger, struct desk, ledger);
    enum whereabouts found = books_find(desk->books, key, desk->inspecting, value);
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
    if (desk->inspecting) // it may not be the shard's
        return true;
    if (table_room(&desk->books->live) >= LEDGER_WRITE_MOST + desk_room_needed(desk))
        table_copy(&desk->books->live, key, *value);
    else
        desk->cache_is_full = true;
    return true;
}

static void write_record(struct ledger *ledger, struct text key, struct text value)
{
    struct desk *desk = CONTAINER_OF(ledger, struct desk, ledger);
    desk->saw_pending = true;
    text_copy(table_change(&desk->books->live, key, value.length), value);
}

static void wake(struct holds *holds, uint64_t hash)
{
    struct gate *gate = gates_find(&CONTAINER_OF(holds, struct desk, holds)->gates, hash);
    if (gate != NULL)
        gate_wake(gate);
}

void desk_open(struct desk *desk, struct guest *guest, struct books *books,
               const struct charter *charter, struct limiter *limiter)
{
    *desk = (struct desk){
        .ledger = {.read = read_record, .write = write_record, .limiter = limiter},
        .books = books,
        .map = charter->map,
        .handover = {.shard = books->archive.shard,
                     .ledger = &desk->ledger,
                     .courier = &desk->courier},
        .gates = {.guest = guest, .db = books->archive.db, .shard = books->archive.shard},
        .holds = {.ledger = &desk->ledger, .courier = &desk->courier, .wake = wake},
        .sagas = {.holds = &desk->holds,
                  .answered = &desk->answered,
                  .pending = &desk->pending,
                  .handover = &desk->handover},
    };
    courier_open(&desk->courier, guest, charter);
}

void desk_take_up(struct desk *desk, struct text entries)
{
    for (size_t at = 0; at < entries.length; at += entry_size(entries.bytes + at)) {
        struct text key = entry_key(entries.bytes + at);
        struct text value = entry_value(entries.bytes + at);
        if (key.bytes[0] == KEY_HOLD)
            holds_restore(&desk->holds, key, value);
        else if (key.bytes[0] == KEY_INTENT)
            sagas_restore(&desk->sagas, key, value);
        else if (key.bytes[0] == KEY_HANDOVER)
            handover_restore(&desk->handover, key, value);
        else if (key.bytes[0] == KEY_PLOT)
            territory_restore(&desk->ledger.territory, key, value);
    }
}

void desk_resume(struct desk *desk, uint64_t random_seed)
{
    struct standing *standing = &desk->books->standing;
    desk_take_up(desk, (struct text){standing->entries, standing->length});
    // Those of a range that it has given away stay stored until that is cleaned up.
    const struct side *out = &desk->handover.departure.side;
    if (out->state == DEPARTURE_GIVEN || out->state == DEPARTURE_CLEANING)
        holds_drop_all(&desk->holds, out->interval);
    free(standing->entries);
    *standing = (struct standing){0};
    desk->courier.random = random_seed;
    desk->closed = NULL;
}

void desk_suspend(struct desk *desk, const char *why)
{
    desk->closed = why;
    sagas_drop_all(&desk->sagas, why);
    holds_drop_all(&desk->holds, INTERVAL_ALL);
    handover_reset(&desk->handover);
    territory_clear(&desk->ledger.territory);
    desk_release(desk);
    desk_end_quiet(desk);
}

void desk_close(struct desk *desk)
{
    desk_suspend(desk, "the daemon has stopped");
    struct walk walk = {0};
    for (struct gate *gate; (gate = index_walk(&desk->gates.index, &walk)) != NULL;)
        gates_remove(gate);
    courier_close(&desk->courier);
}

static void finish(struct desk *desk, struct request *request, bool once_durable)
{
    if (request->phase == PHASE_SWEEP && request->origin == NULL)
        sweep_hear(&desk->books->sweep, request, desk->ledger.now_ms);
    else
        list_push(once_durable ? &desk->pending : &desk->answered, &request->link);
}

static void fail(struct desk *desk, struct request *request, enum status status, const char *why)
{
    request_fail(request, status, why);
    finish(desk, request, false);
}

static bool writes(const struct request *request)
{
    enum phase phase = request->phase;
    if (phase == PHASE_CALL)
        return command_by_op(request->op)->changes;
    return phase != PHASE_ASK && phase != PHASE_INSPECT && phase != PHASE_INSPECT_COPY &&
           phase != PHASE_SURVEY;
}

bool desk_turn_away(struct desk *desk, struct request *request)
{
    if (desk->closed != NULL)
        fail(desk, request, STATUS_UNAVAILABLE, desk->closed);
    else if (desk->crowded != NULL && writes(request))
        fail(desk, request, STATUS_TRYAGAIN, desk->crowded);
    else
        return false;
    return true;
}

static bool is_at_hand(const struct desk *desk, uint64_t hash)
{
    return handover_standing(&desk->handover, hash) == HASH_OWNED &&
           !map_sets_aside(desk->map, hash) && gates_find(&desk->gates, hash) == NULL &&
           holds_find(&desk->holds, hash) == NULL;
}

static bool has_all_at_hand(const struct desk *desk, struct request *lead)
{
    struct request *parts[LIMIT_NAMES_CHANGED];
    for (unsigned i = 1, count = request_parts(lead, parts); i < count; i++)
        if (parts[i]->hash != lead->hash && !is_at_hand(desk, parts[i]->hash))
            return false;
    return true;
}

static enum verdict judge_deal(struct desk *desk, struct request *lead)
{
    enum verdict verdict = deal_recall(&desk->ledger, lead);
    if (verdict == VERDICT_UNDECIDED && has_all_at_hand(desk, lead))
        verdict = deal_decide(&desk->ledger, lead);
    // A gate keeps only its own hash from changing under a read.
    if (verdict == VERDICT_COLD && key_hash(reading_key(desk->wanted)) != lead->hash) {
        free(desk->wanted);
        verdict = VERDICT_UNDECIDED;
    }
    if (verdict == VERDICT_UNDECIDED && desk->quiet) {
        list_push(&desk->deferred, &lead->link);
        return VERDICT_UNDER_WAY;
    }
    return verdict == VERDICT_UNDECIDED ? sagas_start(&desk->sagas, lead) : verdict;
}

static enum verdict judge(struct desk *desk, struct request *request)
{
    bool decided = true;
    if ((request->phase == PHASE_CALL && request->span == 0) || request->phase == PHASE_IMPOSE) {
        decided = rules_decide(&desk->ledger, request);
    } else if (request->phase == PHASE_CALL) {
        return judge_deal(desk, request);
    } else if (request->phase == PHASE_SWEEP) {
        decided = rules_sweep(&desk->ledger, request);
    } else if (request->phase == PHASE_HOLD) {
        decided = holds_take(&desk->holds, request);
    } else if (desk->inspecting) {
        decided = rules_inspect(&desk->ledger, request);
    } else if (request->phase == PHASE_SCRUB) {
        if (handover_standing(&desk->handover, request->hash) == HASH_ELSEWHERE)
            write_record(&desk->ledger, request_key(request), TEXT(""));
    } else if (request->phase == PHASE_ASK) {
        sagas_answer(&desk->sagas, request);
    } else {
        holds_end(&desk->holds, request);
        // A repeat of a commit waits for the first one's write too. An undo that is lost comes
        // again.
        desk->saw_pending = request->phase == PHASE_COMMIT;
    }
    return decided ? VERDICT_DONE : VERDICT_COLD;
}

// False if the request is now first at a gate, waiting for a read.
static bool decide(struct desk *desk, struct request *request, struct gate *gate)
{
    if (desk_turn_away(desk, request))
        return true;
    desk->gate = gate;
    desk->saw_pending = false;
    desk->inspecting = request->phase == PHASE_INSPECT || request->phase == PHASE_INSPECT_COPY;
    desk->ledger.relied_on_ms = 0;
    enum verdict verdict = judge(desk, request);
    if (verdict == VERDICT_COLD) {
        if (gate == NULL)
            gate = gates_add(&desk->gates, request->hash);
        list_push_front(&gate->queue, &request->link);
        gate_read(gate, desk->wanted);
        return false;
    }
    if (desk->ledger.relied_on_ms > desk->durable_clock_ms && request->phase != PHASE_SWEEP) {
        if (desk->crowded != NULL) {
            fail(desk, request, STATUS_TRYAGAIN, desk->crowded);
            return true;
        }
        desk->needed_clock_ms = max_u64(desk->needed_clock_ms, desk->ledger.relied_on_ms);
        desk->saw_pending = true;
    }
    if (verdict == VERDICT_DONE)
        finish(desk, request, desk->saw_pending);
    return true;
}

// What a hold is waiting for goes ahead of what is waiting for the hold.
static bool goes_first(const struct hold *hold, const struct request *request)
{
    return request->phase == PHASE_COMMIT || request->phase == PHASE_UNDO ||
           (hold != NULL && hold_admits(hold, request));
}

// False if the gate's first request has to wait.
static bool pass_gate(struct desk *desk, struct gate *gate)
{
    const struct hold *hold = holds_find(&desk->holds, gate->hash.key);
    bool held_up =
        hold != NULL && !goes_first(hold, CONTAINER_OF(gate->queue.first, struct request, link));
    if (held_up && !hold_is_overdue(hold, desk->ledger.now_ms) && !desk->gates.guest->stopping) {
        gate_forget(gate);
        gate->parked = true;
        return false;
    }
    struct request *request = list_pop(&gate->queue);
    if (held_up && request->phase == PHASE_SWEEP)
        finish(desk, request, false); // an audit will come across it
    else if (held_up)                 // P7
        fail(desk, request, STATUS_TRYAGAIN,
             "a request for several names holds this one, and is slow to end");
    else if (gate->status != STATUS_OK) // P4
        fail(desk, request, STATUS_UNAVAILABLE,
             "this name's record cannot be read; the daemon's log names the cause");
    else
        return decide(desk, request, gate);
    return true;
}

static void work_gates(struct desk *desk)
{
    for (struct gate *gate; desk_can_go_on(desk) && (gate = gates_next(&desk->gates)) != NULL;) {
        if (gate->void_readings)
            gate_forget(gate);
        if (gate->queue.first != NULL && !pass_gate(desk, gate))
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
    while (desk->wanting_ids.first != NULL && desk_can_go_on(desk) &&
           (desk->closed != NULL ||
            !id_worker_must_wait(&ledger->ids, ledger->now_ms, ID_BORROW_NEXTID_MS))) {
        struct request *request = list_pop(&desk->wanting_ids);
        if (desk_turn_away(desk, request))
            continue;
        rules_issue_ids(ledger, request);
        bool covered = ledger->ids.floor <= desk->durable_ceiling; // P5
        list_push(covered ? &desk->answered : &desk->pending, &request->link);
    }
}

static struct list *held(struct desk *desk)
{
    if (desk->held.first == NULL)
        desk->held_since_ms = desk->ledger.now_ms;
    return &desk->held;
}

void desk_seal(struct desk *desk, struct interval interval)
{
    struct list taken = {0};
    struct walk walk = {0};
    for (struct gate *gate; (gate = index_walk(&desk->gates.index, &walk)) != NULL;) {
        if (!interval_has(interval, gate->hash.key))
            continue;
        list_append(&taken, &gate->queue);
        gate->void_readings = true;
        gate_wake(gate);
    }
    sagas_withdraw(&desk->sagas, interval, &taken);
    list_append(held(desk), &taken);
}

static void put_back(struct desk *desk, struct list *requests)
{
    list_append(requests, &desk->gates.guest->inbox);
    desk->gates.guest->inbox = list_take(requests);
}

void desk_release(struct desk *desk)
{
    put_back(desk, &desk->held);
}

void desk_end_quiet(struct desk *desk)
{
    desk->quiet = false;
    put_back(desk, &desk->deferred);
}

// P4: only the shard that owns the hash now answers for it.
static void turn_aside(struct desk *desk, struct request *request, enum standing_of_hash standing)
{
    unsigned shard = handover_forwarding_address(&desk->handover, desk->map, request->hash);
    if (request->phase == PHASE_SWEEP &&
        territory_find(&desk->ledger.territory, request->hash) == NULL)
        finish(desk, request, false); // its owner will see to it
    else if (request->phase != PHASE_SWEEP && standing == HASH_IN_TRANSIT)
        list_push(held(desk), &request->link);
    else if (request->phase == PHASE_SWEEP || shard == desk->handover.shard ||
             request->hops++ == HOPS_MOST)
        fail(desk, request, STATUS_TRYAGAIN, "the name's range is changing hands");
    else
        desk->gates.guest->host->send(desk->gates.guest->host, request, shard);
}

static void admit(struct desk *desk, struct request *request)
{
    struct gate *gate = gates_find(&desk->gates, request->hash);
    const struct hold *hold = holds_find(&desk->holds, request->hash);
    enum standing_of_hash standing = handover_standing(&desk->handover, request->hash);
    if (desk->closed != NULL) {
        fail(desk, request, STATUS_UNAVAILABLE, desk->closed);
    } else if (standing != HASH_OWNED && request->phase < PHASE_INSPECT_COPY) {
        turn_aside(desk, request, standing);
    } else if (request->phase <= PHASE_HOLD && map_sets_aside(desk->map, request->hash)) {
        fail(desk, request, STATUS_UNAVAILABLE,
             "this name is quarantined, until an operator has looked into it");
    } else if ((gate == NULL && (hold == NULL || goes_first(hold, request))) ||
               request->phase == PHASE_ASK) {
        decide(desk, request, NULL);
    } else {
        if (gate == NULL)
            gate = gates_add(&desk->gates, request->hash);
        (goes_first(hold, request) ? list_push_front : list_push)(&gate->queue, &request->link);
        gate_wake(gate);
    }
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
    size_t reads_most = desk->books->filter_tried ? GATE_READS_MOST : READS_BESIDE_FILTER_LOAD;
    unsigned taken = 0;
    struct request *own = NULL;
    while (own == NULL && inbox->first != NULL && desk_can_go_on(desk) &&
           desk->gates.reads_under_way < reads_most) {
        if (taken++ % PREFETCH_GROUP == 0 && desk->closed == NULL)
            prefetch(desk, inbox->first);
        struct request *request = list_pop(inbox);
        enum route route =
            request->phase == PHASE_CALL ? command_by_op(request->op)->route : ROUTE_BY_NAME;
        if (route == ROUTE_BY_NAME)
            admit(desk, request);
        else if (route == ROUTE_HOME)
            list_push(&desk->wanting_ids, &request->link);
        else
            own = request;
    }
    work_gates(desk);
    work_ids(desk);
    return own;
}

uint64_t desk_tidy(struct desk *desk, uint64_t monotonic_us, uint64_t now_us)
{
    struct books *books = desk->books;
    uint64_t now_ms = desk->ledger.now_ms;
    bool stopping = desk->gates.guest->stopping;
    while (desk->held.first != NULL && now_ms >= desk->held_since_ms + HELD_MOST_MS) // P8
        fail(desk, list_pop(&desk->held), STATUS_TRYAGAIN,
             "the name's range is changing hands, and that is slow");
    bool patrols =
        desk->held.first != NULL || desk->holds.index.count > 0 || desk->sagas.index.count > 0;
    if (patrols && now_ms >= desk->next_patrol_ms) {
        desk->next_patrol_ms = now_ms + PATROL_MS;
        holds_patrol(&desk->holds);
        sagas_patrol(&desk->sagas);
    }
    sweep_catch_up(&books->sweep, &books->live, monotonic_us);
    for (struct request *request;
         !stopping && desk->crowded == NULL && desk_has_room(desk) &&
         (request = sweep_next(&books->sweep, &books->live, now_ms)) != NULL;)
        admit(desk, request);
    uint64_t pause_us =
        desk->crowded != NULL ? PATROL_MS * US_PER_MS : sweep_pause_us(&books->sweep, now_us);
    return patrols ? min_u64(pause_us, PATROL_MS * US_PER_MS) : pause_us;
}
