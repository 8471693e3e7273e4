#include "net/front.h"

// Enough for a few thousand pipelined claims: more than a journal batch.
#define IN_FLIGHT_MOST (2 * MIB)
#define STRANGER_IN_FLIGHT_MOST (4 * KIB)

#define IDLE_LIMIT_US (30 * US_PER_S)     // for a half-sent request, or a reply that is not read
#define STRANGER_LIMIT_US (10 * US_PER_S) // for the handshake and the login
#define LINGER_US (2 * US_PER_S)
#define PATROL_US US_PER_S
// When memory is short or the daemon is stopping, this stands for the last two, and for idleness.
#define HURRY_US (100 * US_PER_MS)
#define STOP_LIMIT_US (5 * US_PER_S)

enum {
    BUFFERS_LEAST = 16,
    BUFFERS_MOST = 64,
};

unsigned front_buffer_count(size_t memory)
{
    return memory >= 16 * MIB ? BUFFERS_MOST : BUFFERS_LEAST;
}

void front_open(struct front *front, struct ring *ring, struct router *router, size_t memory,
                atomic_size_t *census)
{
    size_t rest = memory - ring->buffer_count * RING_BUFFER_SIZE;
    size_t stash_limit = max_u64(rest / 4, LIMIT_REQUEST + LIMIT_REQUEST / 3);
    *front = (struct front){
        .ring = ring,
        .census = census,
        .sessions.router = router,
        .work_limit = rest - stash_limit,
        .stash_limit = stash_limit,
        .next_patrol_us = NEVER,
    };
}

void front_close(struct front *front)
{
    pool_close(&front->sessions.pool);
    buffer_free(&front->sessions.reply);
    buffer_free(&front->replies);
    buffer_free(&front->unsealed);
    buffer_free(&front->sealed);
}

// One of this core's own shards, each in turn, if it has any. Failing that, one that serves (P7).
static unsigned choose_home(struct front *front)
{
    const struct router *router = front->sessions.router;
    const struct node *node = router->node;
    unsigned shard_count = node->charter->shard_count;
    unsigned home = router->core + front->next_home++ * node->core_count;
    if (home >= shard_count) {
        front->next_home = 1;
        home = router->core % shard_count;
    }
    for (unsigned tries = 0; tries < shard_count && node->guests[home]->out_of_service; tries++)
        home = (home + 1) % shard_count;
    return home;
}

void front_adopt(struct front *front, int socket, struct entry_terms terms)
{
    struct connection *connection = connection_new(front, socket, terms);
    connection->session.home = choose_home(front);
    connection->next = front->connections;
    if (connection->next != NULL)
        connection->next->previous = connection;
    front->connections = connection;
    front_wake(front, connection);
    if (front->stop_by_us != 0)
        connection_kill(connection);
}

void front_forget(struct front *front, struct connection *connection)
{
    if (connection->next != NULL)
        connection->next->previous = connection->previous;
    if (connection->previous != NULL)
        connection->previous->next = connection->next;
    else
        front->connections = connection->next;
    atomic_fetch_sub(front->census, 1);
}

void front_stop(struct front *front)
{
    front->stop_by_us = front->now_us + STOP_LIMIT_US;
    for (struct connection *each = front->connections; each != NULL; each = each->next)
        connection_finish(each, STATUS_OK, NULL);
}

void front_wait(struct front *front, struct connection *connection)
{
    if (!connection->is_waiting)
        list_push(&front->waiting, &connection->waiting_link);
    connection->is_waiting = true;
}

static size_t work_room(const struct front *front)
{
    // A chunk is kept whole by its last request, so the pool can hold more than is reserved.
    size_t used = max_u64(front->sessions.reserved, front->sessions.pool.size) + front->unsent;
    return front->work_limit - min_u64(used, front->work_limit);
}

size_t front_room_for(struct front *front, struct connection *connection)
{
    // Some clients write a whole pipeline before they read, so unread replies may pile up, but only
    // in half of the memory. The other half stays for clients that read.
    if (connection->is_sending && front->unsent >= front->work_limit / 2)
        return 0;
    size_t own_limit = min_u64(IN_FLIGHT_MOST, front->work_limit / 2);
    if (connection->session.codec.pass.barred)
        own_limit = connection->unsent > 0 ? 0 : STRANGER_IN_FLIGHT_MOST;
    if (connection->session.reserved >= own_limit)
        return 0;
    if (work_room(front) == 0)
        front_wait(front, connection);
    return min_u64(own_limit - connection->session.reserved, work_room(front));
}

static bool output_is_short(const struct front *front)
{
    return front->unsent >= front->work_limit - front->work_limit / 4;
}

static bool stash_is_short(const struct front *front)
{
    return front->stashed >= front->stash_limit;
}

// The memory that a connection holds because its client has done nothing for `patience_us`.
static size_t idly_held(const struct connection *connection, uint64_t patience_us)
{
    uint64_t now_us = connection->front->now_us;
    if (connection->is_sending && now_us - connection->output_moved_us >= patience_us)
        return connection->unsent + connection->stash.capacity;
    if (connection_is_half_sent(connection) && now_us - connection->input_moved_us >= patience_us)
        return connection->stash.capacity;
    return 0;
}

static void evict(struct connection *connection, enum status status, const char *message)
{
    if (connection->is_sending)
        connection_kill(connection);
    else
        connection_finish(connection, status, message);
}

// Unread replies are no reason to end a client that is slow to send.
static size_t scarce_held(const struct connection *connection)
{
    return connection->is_sending || stash_is_short(connection->front)
               ? idly_held(connection, HURRY_US)
               : 0;
}

// Ends the connections that idly hold at least their share.
static void relieve(struct front *front)
{
    size_t total = 0;
    size_t holders = 0;
    for (struct connection *each = front->connections; each != NULL; each = each->next) {
        total += scarce_held(each);
        holders += scarce_held(each) > 0;
    }
    for (struct connection *each = front->connections; each != NULL; each = each->next)
        if (holders > 0 && scarce_held(each) >= total / holders)
            evict(each, STATUS_TRYAGAIN, "memory is short, and this request was not all sent");
}

// Returns whether any connection still has a time limit running.
static bool patrol(struct front *front)
{
    bool stopping = front->stop_by_us != 0;
    bool running = false;
    for (struct connection *each = front->connections; each != NULL; each = each->next) {
        bool lingering = each->state == CONNECTION_LINGERING;
        if ((stopping && front->now_us >= front->stop_by_us) ||
            (lingering &&
             front->now_us - each->input_moved_us >= (stopping ? HURRY_US : LINGER_US)))
            connection_kill(each);
        else if (idly_held(each, IDLE_LIMIT_US) > 0)
            evict(each, STATUS_ERR, "the rest of a request did not arrive within 30 seconds");
        else if (front->now_us - min_u64(each->stranger_since_us, front->now_us) >=
                 STRANGER_LIMIT_US)
            evict(each, STATUS_NOAUTH, "this connection did not log in within 10 seconds");
        running |=
            stopping || lingering || each->stranger_since_us != NEVER || idly_held(each, 0) > 0;
    }
    if (output_is_short(front) || stash_is_short(front))
        relieve(front);
    return running;
}

static void advance_ready(struct front *front)
{
    for (struct connection *connection; (connection = list_pop(&front->ready)) != NULL;) {
        connection->is_ready = false;
        connection_advance(connection);
    }
}

// No more at once than there are buffers, or most would only have to wait again.
static void admit_waiting(struct front *front)
{
    for (unsigned i = 0;
         i < front->ring->buffer_count && front->waiting.first != NULL && work_room(front) > 0;
         i++) {
        struct connection *connection =
            CONTAINER_OF(list_pop(&front->waiting), struct connection, waiting_link);
        connection->is_waiting = false;
        front_wake(front, connection);
        advance_ready(front);
    }
}

uint64_t front_turn(struct front *front)
{
    bool hurried = front->stop_by_us != 0 || output_is_short(front) || stash_is_short(front);
    uint64_t period_us = hurried ? HURRY_US / 4 : PATROL_US;
    if (front->next_patrol_us != NEVER && front->now_us >= front->last_patrol_us + period_us) {
        front->last_patrol_us = front->now_us;
        if (!patrol(front))
            front->next_patrol_us = NEVER;
    }
    if (front->ready.first != NULL || front->next_patrol_us != NEVER)
        front->next_patrol_us = front->last_patrol_us + period_us;

    advance_ready(front);
    admit_waiting(front);
    // While too much input is stashed, the kernel gets no buffers to receive more into.
    if (stash_is_short(front))
        return min_u64(front->next_patrol_us, front->now_us + US_PER_MS);
    ring_offer_buffers(front->ring);
    return front->waiting.first != NULL && work_room(front) > 0 ? 0 : front->next_patrol_us;
}
