#include "tests/sim/links.h"

#include "core/memory.h"
#include "tests/sim/coverage.h"

#include <stdlib.h>
#include <sys/queue.h>

#define LATE_MOST_US (500 * US_PER_MS)

// A caller's request, or the copy of a node's message.
struct parcel {
    struct origin origin;
    LIST_ENTRY(parcel) entry;
    struct request *request;
    struct node *at; // or is bound for
    bool delivered;
    bool lost;
    links_listener *listener; // of a call
    void *context;
    struct request *original; // of a message, unless this is a repeat that nobody waits for
    struct node *sender;
    uint64_t sender_life;
};

static LIST_HEAD(, parcel) parcels;
static size_t open_calls;
static uint64_t clear_us[SHARDS_MOST + 1][SHARDS_MOST + 1]; // when all that is on a link has come

static size_t size_of(const struct request *message)
{
    return sizeof *message + message->count;
}

static struct parcel *wrap(struct request *request)
{
    struct parcel *parcel = allocate(sizeof *parcel);
    *parcel = (struct parcel){.request = request};
    request->origin = &parcel->origin;
    LIST_INSERT_HEAD(&parcels, parcel, entry);
    return parcel;
}

static struct parcel *wrap_copy(const struct request *message)
{
    return wrap(memcpy(allocate(size_of(message)), message, size_of(message)));
}

static void discard(struct parcel *parcel)
{
    LIST_REMOVE(parcel, entry);
    if (parcel->listener == NULL)
        free(parcel->request);
    free(parcel);
}

static void come_home(void *subject)
{
    struct parcel *parcel = subject;
    struct request *original = parcel->original;
    if (original != NULL && parcel->sender->life == parcel->sender_life) {
        size_t start = offsetof(struct request, hash);
        if (parcel->lost)
            request_fail(original, STATUS_UNAVAILABLE, "the link has failed");
        else
            memcpy((char *)original + start, (char *)parcel->request + start,
                   size_of(original) - start);
        original->origin->answered(original->origin, original);
        node_wake(parcel->sender);
    }
    discard(parcel);
}

static void end_call(struct parcel *parcel, const struct node *by)
{
    open_calls--;
    parcel->listener(parcel->context, parcel->request, by, parcel->delivered);
    discard(parcel);
}

static void lose(struct parcel *parcel)
{
    if (parcel->listener != NULL) {
        end_call(parcel, NULL);
        return;
    }
    parcel->delivered = false;
    parcel->lost = true;
    world_schedule(roughly(100, 50 * US_PER_MS), (struct event){come_home, parcel, NULL});
}

static void trace(const struct parcel *parcel, const char *what)
{
    static const char *const phases[] = {
        [PHASE_HOLD] = "HOLD",   [PHASE_COMMIT] = "COMMIT", [PHASE_UNDO] = "UNDO",
        [PHASE_ASK] = "ASK",     [PHASE_SWEEP] = "SWEEP",   [PHASE_PREPARE] = "PREPARE",
        [PHASE_CARGO] = "CARGO", [PHASE_GIVE] = "GIVE",
    };
    const struct request *request = parcel->request;
    if (world.tracing && request->phase < COUNT_OF(phases) && phases[request->phase] != NULL)
        world_trace("node %u %s %s %016jx, status %u", parcel->at->number, what,
                    phases[request->phase], (uintmax_t)request->hash, request->status);
}

static void arrive(void *subject)
{
    struct parcel *parcel = subject;
    if (parcel->at->guest == NULL) {
        lose(parcel);
        return;
    }
    trace(parcel, "gets");
    parcel->delivered = true;
    guest_deliver(parcel->at->guest, parcel->request);
    node_wake(parcel->at);
}

static bool is_lost(const struct node *from, const struct node *to)
{
    bool lost = from != to && (strikes(HAZARD_LOSS) || world.now_us < from->cut_off_until_us ||
                               world.now_us < to->cut_off_until_us);
    if (lost)
        reach("message", "lost");
    return lost;
}

static uint64_t flight_us(const struct node *from, const struct node *to)
{
    if (strikes(HAZARD_DELAY)) {
        reach("message", "late");
        return roughly(500, LATE_MOST_US);
    }
    uint64_t *clear = &clear_us[from->number][to->number];
    *clear = max_u64(*clear, world.now_us + roughly(20, 300));
    return *clear - world.now_us;
}

static void repeat(const struct parcel *parcel)
{
    reach("message", "repeated");
    struct parcel *copy = wrap_copy(parcel->request);
    copy->at = parcel->at;
    world_schedule(roughly(20, LATE_MOST_US), (struct event){arrive, copy, NULL});
}

void links_send(struct node *from, struct request *request, struct node *to)
{
    struct parcel *parcel;
    if (request->origin == &from->courier->origin) {
        parcel = wrap_copy(request);
        parcel->original = request;
        parcel->sender = from;
        parcel->sender_life = from->life;
    } else {
        reach("message", "forwarded");
        parcel = CONTAINER_OF(request->origin, struct parcel, origin);
    }
    parcel->at = to;
    parcel->delivered = false;
    bool lost = is_lost(from, to);
    // One that is given up for lost may come all the same.
    if (parcel->listener == NULL && (strikes(HAZARD_REPEAT) || (lost && one_in(3))))
        repeat(parcel);
    if (lost)
        lose(parcel);
    else
        world_schedule(flight_us(from, to), (struct event){arrive, parcel, NULL});
}

void links_answer(struct node *from, struct request *request)
{
    if (request->origin == &from->courier->origin) {
        request->origin->answered(request->origin, request);
        node_wake(from);
        return;
    }
    struct parcel *parcel = CONTAINER_OF(request->origin, struct parcel, origin);
    CHECK(parcel->delivered && parcel->at == from, "a request has been answered twice");
    trace(parcel, "answers");
    parcel->delivered = false;
    if (parcel->listener != NULL)
        end_call(parcel, from);
    else if (parcel->original == NULL)
        discard(parcel);
    else if (is_lost(from, parcel->sender))
        lose(parcel);
    else
        world_schedule(flight_us(from, parcel->sender), (struct event){come_home, parcel, NULL});
}

void links_call(struct request *request, struct node *to, links_listener *listener, void *context)
{
    struct parcel *parcel = wrap(request);
    parcel->at = to;
    parcel->listener = listener;
    parcel->context = context;
    open_calls++;
    arrive(parcel);
}

size_t links_open_calls(void)
{
    return open_calls;
}

void links_note_crash(const struct node *node)
{
    for (struct parcel *parcel = LIST_FIRST(&parcels), *next; parcel != NULL; parcel = next) {
        next = LIST_NEXT(parcel, entry);
        if (parcel->delivered && parcel->at == node)
            lose(parcel);
    }
}

void links_end(void)
{
    for (struct parcel *parcel = LIST_FIRST(&parcels), *next; parcel != NULL; parcel = next) {
        next = LIST_NEXT(parcel, entry);
        discard(parcel);
    }
    memset(clear_us, 0, sizeof clear_us);
}
