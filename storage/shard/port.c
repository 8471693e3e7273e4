#include "storage/shard/port.h"

#include <assert.h>

static struct port *port_of(struct dock *dock)
{
    return CONTAINER_OF(dock, struct port, dock);
}

static void open_stream(struct dock *dock, struct interval interval)
{
    stream_open(&port_of(dock)->stream, interval);
}

static void close_stream(struct dock *dock)
{
    stream_close(&port_of(dock)->stream);
}

static size_t read_stream(struct dock *dock, char *cargo, uint64_t copy_most, uint64_t *entries)
{
    return stream_read(&port_of(dock)->stream, cargo, copy_most, entries);
}

static enum stream_state state_of_stream(struct dock *dock)
{
    return stream_state(&port_of(dock)->stream);
}

static bool unload(struct dock *dock, struct text cargo)
{
    struct desk *desk = port_of(dock)->desk;
    if (!table_replay(&desk->books->live, cargo))
        return false;
    desk_take_up(desk, cargo);
    return true;
}

static bool clear(struct dock *dock, struct interval interval)
{
    struct desk *desk = port_of(dock)->desk;
    struct books *books = desk->books;
    assert(!territory_meets(&desk->ledger.territory, interval)); // P2
    if (books->clearing == ERRAND_NONE) {
        books->clearing = ERRAND_WANTED;
        books->to_clear = interval;
        handover_store(&desk->handover, &desk->handover.arrival.side); // the spill needs a batch
    }
    bool done = books->clearing == ERRAND_DONE && interval_equal(books->to_clear, interval);
    if (done)
        books->clearing = ERRAND_NONE;
    return done;
}

static void seal(struct dock *dock, struct interval interval)
{
    desk_seal(port_of(dock)->desk, interval);
}

static void release(struct dock *dock)
{
    desk_release(port_of(dock)->desk);
}

static void drop_holds(struct dock *dock, struct interval interval)
{
    holds_drop_all(&port_of(dock)->desk->holds, interval);
}

static void settle(struct dock *dock, struct request *message)
{
    list_push(&port_of(dock)->desk->pending, &message->link);
}

static void advance_clock(struct dock *dock, uint64_t clock_ms)
{
    struct port *port = port_of(dock);
    port->clock->now_us = max_u64(port->clock->now_us, clock_ms * US_PER_MS);
    port->desk->ledger.now_ms = max_u64(port->desk->ledger.now_ms, clock_ms);
}

void port_open(struct port *port, struct desk *desk, struct clock *clock)
{
    *port = (struct port){
        .dock = {open_stream, close_stream, read_stream, state_of_stream, unload, clear, seal,
                 release, drop_holds, settle, advance_clock},
        .desk = desk,
        .clock = clock,
        .stream = {.guest = desk->gates.guest, .books = desk->books},
        .census = {.guest = desk->gates.guest, .books = desk->books, .handover = &desk->handover},
        .upkeep = {.desk = desk},
    };
    desk->handover.dock = &port->dock;
}

void port_close(struct port *port)
{
    port->stream.reading = false;
    stream_close(&port->stream);
    census_close(&port->census);
}

static void hear(struct port *port, const struct request *answer)
{
    struct desk *desk = port->desk;
    if (answer->phase == PHASE_INSPECT || answer->phase == PHASE_SWEEP)
        census_hear(&port->census, answer);
    else if (answer->terms_at == 0)
        departure_hear(&desk->handover, answer);
    else if (answer->phase == PHASE_ASK)
        holds_hear(&desk->holds, answer);
    else
        sagas_hear(&desk->sagas, answer, desk->closed != NULL ? desk->closed : desk->crowded);
}

static void answer_survey(struct port *port, struct survey *survey)
{
    struct desk *desk = port->desk;
    struct territory *territory = &desk->ledger.territory;
    survey->plot_count = min_u64(territory->count, survey->plots_most);
    survey->epoch = territory->count == survey->plot_count && territory->version == port->version
                        ? port->epoch
                        : 0;
    survey->departure = desk->handover.departure;
    survey->arrival = desk->handover.arrival.side;
    census_answer(&port->census, survey);
    upkeep_answer(&port->upkeep, survey);
    for (size_t i = 0; i < survey->plot_count; i++)
        survey->plots[i] = territory->plots[i];
    if (survey->closes_window) {
        territory_close_window(territory);
        samples_close_window(&port->samples, survey_samples(survey));
    }
}

static bool can_take(const struct desk *desk, const struct request *message, bool takes_cargo)
{
    // A pinned journal that is full gets room only by a survey.
    if (message->phase == PHASE_SURVEY && desk->books->pinned)
        return true;
    return desk_can_go_on(desk) && (takes_cargo || message->phase != PHASE_CARGO);
}

void port_work(struct port *port, bool takes_cargo)
{
    struct desk *desk = port->desk;
    for (struct request *answer; desk->courier.returned.first != NULL && desk_can_go_on(desk);) {
        answer = list_pop(&desk->courier.returned);
        hear(port, answer);
        courier_discard(&desk->courier, answer);
    }
    struct list *urgent = &desk->gates.guest->urgent;
    while (urgent->first != NULL &&
           can_take(desk, CONTAINER_OF(urgent->first, struct request, link), takes_cargo)) {
        struct request *message = list_pop(urgent);
        if (desk_turn_away(desk, message))
            continue;
        if (message->phase == PHASE_SURVEY)
            answer_survey(port, request_survey(message));
        else
            arrival_answer(&desk->handover, desk->map, message);
        list_push(&desk->pending, &message->link);
    }
}

uint64_t port_turn(struct port *port, bool spill_fails)
{
    struct desk *desk = port->desk;
    struct handover *handover = &desk->handover;
    const struct map *map = desk->map;
    if (desk->gates.guest->stopping)
        return NEVER;
    if (!desk_has_room(desk))
        return handover->now_us + US_PER_MS;
    if (port->epoch != map->epoch || port->version != desk->ledger.territory.version) {
        if (territory_follow(&desk->ledger, map))
            return handover->now_us;
        port->epoch = map->epoch;
        port->version = desk->ledger.territory.version;
    }
    uint64_t due_us = departure_turn(handover, map);
    due_us = min_u64(due_us, arrival_turn(handover, map));
    due_us = min_u64(due_us, upkeep_turn(&port->upkeep, spill_fails));
    return min_u64(due_us, census_turn(&port->census, spill_fails));
}

void port_note_freeze(struct port *port)
{
    stream_note_freeze(&port->stream);
    census_note_freeze(&port->census);
}

void port_meter(struct port *port, const struct list *answered)
{
    struct territory *territory = &port->desk->ledger.territory;
    uint32_t now_us = (uint32_t)port->desk->handover.now_us;
    for (const struct link *link = answered->first; link != NULL; link = link->next) {
        const struct request *request = CONTAINER_OF(link, struct request, link);
        bool has_name = request->key_length > 0;
        if (request->phase != PHASE_CALL || (!has_name && request->op != OP_NEXTID))
            continue;
        struct plot *plot = has_name ? territory_find(territory, request->hash) : NULL;
        meter_note(plot != NULL ? &plot->meter : &territory->past, request->status,
                   (uint32_t)max_u64(now_us, request->sent_us) - request->sent_us);
        if (plot != NULL)
            samples_note(&port->samples, request);
    }
}
