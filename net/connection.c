#include "net/connection.h"

#include "net/codec/frame.h"
#include "net/front.h"
#include "net/suffix.h"

#include <sys/socket.h>
#include <unistd.h>

#define BLOCK_ENOUGH (64 * KIB)
#define STRANGER_REQUEST_MOST (8 * KIB)

struct block {
    struct link link;
    size_t length;
    size_t sent;
    char bytes[];
};

// Empties the buffer.
static void add_block(struct connection *connection, struct buffer *bytes)
{
    if (bytes->length == 0)
        return;
    size_t size = sizeof(struct block) + bytes->length;
    struct block *block = allocate(size);
    *block = (struct block){.length = bytes->length};
    text_copy(block->bytes, buffer_text(bytes));
    bytes->length = 0;
    list_push(&connection->output, &block->link);
    connection->unsent += size;
    connection->front->unsent += size;
}

static void drop_block(struct connection *connection)
{
    struct block *block = list_pop(&connection->output);
    connection->unsent -= sizeof *block + block->length;
    connection->front->unsent -= sizeof *block + block->length;
    free(block);
}

// Makes the stash hold `rest`, which is its own tail or lies outside it, after what `kept` it has.
static void stash(struct connection *connection, size_t kept, struct text rest)
{
    struct buffer *stash = &connection->stash;
    connection->front->stashed -= stash->capacity;
    if (kept > 0) {
        buffer_add(stash, rest);
    } else {
        struct buffer fresh = {0};
        if (rest.length > 0)
            buffer_add(&fresh, rest);
        buffer_free(stash);
        *stash = fresh;
    }
    connection->front->stashed += stash->capacity;
}

void connection_finish(struct connection *connection, enum status status, const char *message)
{
    if (connection->state != CONNECTION_OPEN)
        return;
    if (!connection->has_spoken) // people can read this one
        connection->session.codec.dialect = DIALECT_RESP2;
    if (message != NULL)
        session_end(&connection->session, status, message);
    connection->state = CONNECTION_FINISHING;
    stash(connection, 0, TEXT(""));
    front_wake(connection->front, connection);
}

void connection_kill(struct connection *connection)
{
    if (connection->state == CONNECTION_DEAD)
        return;
    connection->state = CONNECTION_DEAD;
    stash(connection, 0, TEXT(""));
    tls_free(connection->tls);
    connection->tls = NULL;
    (void)shutdown(connection->socket, SHUT_RDWR); // ends the operations in flight
    front_wake(connection->front, connection);
}

// Returns whether any input was taken.
static bool take(struct connection *connection, struct text *input)
{
    size_t length = input->length;
    if (length == 0 || length < connection->session.codec.need)
        return false;
    session_take(&connection->session, input, front_room_for(connection->front, connection));
    if (connection->session.ended)
        input->length = 0;
    return input->length < length;
}

static bool is_stranger(const struct connection *connection)
{
    return connection->session.codec.pass.barred ||
           (connection->tls != NULL ? !tls_is_established(connection->tls) : connection->needs_tls);
}

static void refuse_transport(struct connection *connection, char first_byte, enum status status,
                             const char *message)
{
    connection->session.codec.dialect =
        (unsigned char)first_byte == FRAME_HELLO ? DIALECT_BINARY : DIALECT_RESP2;
    connection_finish(connection, status, message);
}

// The first byte tells TLS from either protocol, so one port serves both where both are allowed.
static void choose_transport(struct connection *connection, char first_byte)
{
    struct tls_identity *identity = connection->front->tls;
    connection->has_spoken = true;
    if (first_byte != TLS_FIRST_BYTE) {
        if (connection->needs_tls)
            refuse_transport(connection, first_byte, STATUS_NOAUTH, "this port needs TLS");
    } else if (identity == NULL) {
        refuse_transport(connection, first_byte, STATUS_ERR, "this server has no TLS certificate");
    } else if (tls_is_over_budget(identity, true) ||
               (connection->tls = tls_new(identity)) == NULL) {
        connection_kill(connection);
    }
}

// The result lasts until the next receive.
static struct text unseal(struct connection *connection, struct text input)
{
    struct front *front = connection->front;
    bool is_newcomer = !tls_is_established(connection->tls);
    front->unsealed.length = 0;
    connection->input_ended = !tls_unseal(connection->tls, input, &front->unsealed, &front->sealed);
    add_block(connection, &front->sealed);
    if (tls_is_over_budget(front->tls, is_newcomer))
        connection_kill(connection);
    return buffer_text(&front->unsealed);
}

static void hear(struct connection *connection, struct text input)
{
    if (!connection->has_spoken)
        choose_transport(connection, input.bytes[0]);
    if (connection->tls != NULL)
        input = unseal(connection, input);
    if (connection->state != CONNECTION_OPEN)
        return;
    if (connection->stash.length == 0) {
        connection->input_moved_us = connection->front->now_us;
        take(connection, &input);
    }
    stash(connection, connection->stash.length, input);
}

static void on_receive(struct operation *operation, int result, unsigned flags)
{
    struct connection *connection = CONTAINER_OF(operation, struct connection, receive);
    struct front *front = connection->front;
    struct text input = ring_received(front->ring, result, flags);
    connection->is_receiving = false;
    if (result == -ENOBUFS) {
        front_wait(front, connection);
    } else if (result < 0) {
        connection_kill(connection);
    } else if (result == 0) {
        connection->input_ended = true;
    } else if (connection->state == CONNECTION_OPEN) {
        hear(connection, input);
    }
    front_wake(front, connection);
}

static void on_send(struct operation *operation, int result, unsigned flags)
{
    (void)flags;
    struct connection *connection = CONTAINER_OF(operation, struct connection, send);
    struct block *block = CONTAINER_OF(connection->output.first, struct block, link);
    connection->is_sending = false;
    if (result <= 0)
        connection_kill(connection);
    else if ((block->sent += (size_t)result) == block->length)
        drop_block(connection);
    front_wake(connection->front, connection);
}

static void on_answer(struct origin *origin, struct request *request)
{
    struct connection *connection = CONTAINER_OF(origin, struct connection, session.origin);
    if (request->op == OP_CLAIMSUFFIX && connection->state != CONNECTION_DEAD &&
        suffix_goes_on(&connection->session, request))
        return;
    request->done = true;
    front_wake(connection->front, connection);
}

struct connection *connection_new(struct front *front, int socket, struct entry_terms terms)
{
    struct connection *connection = allocate(sizeof *connection);
    *connection = (struct connection){
        .front = front,
        .session = {.origin = {on_answer},
                    .all = &front->sessions,
                    .codec.pass.remote = terms.needs_token},
        .socket = socket,
        .receive = {on_receive},
        .send = {on_send},
        .needs_tls = terms.needs_tls,
        .stranger_since_us = NEVER,
    };
    session_renew_pass(&connection->session);
    return connection;
}

// Replies are encoded in the core's one buffer and then copied, so that a client holds no more
// memory than it has left unread.
static void collect_replies(struct connection *connection)
{
    struct front *front = connection->front;
    for (;;) {
        front->replies.length = 0;
        session_reply(&connection->session, &front->replies, BLOCK_ENOUGH);
        if (front->replies.length == 0)
            return;
        if (connection->state == CONNECTION_DEAD)
            continue;
        if (connection->tls != NULL)
            tls_seal(connection->tls, buffer_text(&front->replies), &front->sealed);
        add_block(connection, connection->tls != NULL ? &front->sealed : &front->replies);
    }
}

static void work_through_stash(struct connection *connection)
{
    struct text rest = buffer_text(&connection->stash);
    while (take(connection, &rest))
        collect_replies(connection);
    if (rest.length < connection->stash.length) {
        connection->input_moved_us = connection->front->now_us;
        stash(connection, 0, rest);
    }
    if (connection->session.ended)
        connection_finish(connection, STATUS_OK, NULL);
    else if (connection->input_ended && (rest.length == 0 || connection_is_half_sent(connection)))
        connection_finish(connection, STATUS_ERR,
                          rest.length > 0 ? "the input ended in the middle of a request" : NULL);
}

// Anybody can be a stranger, so one gets little memory and little time.
static void watch_stranger(struct connection *connection)
{
    const struct codec *codec = &connection->session.codec;
    connection->stranger_since_us =
        is_stranger(connection) ? min_u64(connection->stranger_since_us, connection->front->now_us)
                                : NEVER;
    if (codec->pass.barred && codec->need > STRANGER_REQUEST_MOST)
        connection_finish(connection, STATUS_NOAUTH, pass_problem(&codec->pass));
}

static void start_send(struct connection *connection)
{
    if (connection->is_sending || connection->output.first == NULL)
        return;
    struct block *block = CONTAINER_OF(connection->output.first, struct block, link);
    struct io_uring_sqe *entry = ring_entry(connection->front->ring);
    io_uring_prep_send(entry, connection->socket, block->bytes + block->sent,
                       block->length - block->sent, MSG_NOSIGNAL);
    ring_tie(entry, &connection->send);
    connection->is_sending = true;
    connection->output_moved_us = connection->front->now_us;
}

static void start_receive(struct connection *connection)
{
    if (connection->is_receiving || connection->is_waiting || connection->input_ended)
        return;
    // A finishing connection reads on, or a client that writes before it reads would never hear
    // why.
    if (connection->stash.length > 0 && !connection_is_half_sent(connection))
        return;
    ring_receive(connection->front->ring, connection->socket, &connection->receive);
    connection->is_receiving = true;
}

static void bury(struct connection *connection)
{
    if (connection->is_sending)
        return;
    while (connection->output.first != NULL)
        drop_block(connection);
    if (connection->session.first != NULL || connection->is_receiving || connection->is_ready ||
        connection->is_waiting)
        return;
    close(connection->socket);
    tls_free(connection->tls);
    front_forget(connection->front, connection);
    free(connection);
}

void connection_advance(struct connection *connection)
{
    collect_replies(connection);
    if (connection->state == CONNECTION_OPEN) {
        work_through_stash(connection);
        watch_stranger(connection);
    }
    if (connection->state == CONNECTION_FINISHING && connection->session.first == NULL &&
        connection->tls != NULL) {
        tls_say_goodbye(connection->tls, &connection->front->sealed);
        add_block(connection, &connection->front->sealed);
    }
    if (connection->state == CONNECTION_FINISHING && connection->session.first == NULL &&
        connection->output.first == NULL) {
        connection->state = CONNECTION_LINGERING;
        connection->input_moved_us = connection->front->now_us;
        (void)shutdown(connection->socket, SHUT_WR);
    }
    if (connection->state == CONNECTION_LINGERING && connection->input_ended)
        connection->state = CONNECTION_DEAD;
    if (connection->state == CONNECTION_DEAD) {
        bury(connection);
        return;
    }
    start_send(connection);
    start_receive(connection);
}
