// A client's life and its turn in an event loop: when to receive, dial, retry and send.
#include "net/client/client.h"

#include "core/limits.h"
#include "net/client/wire.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    FIRST_PAUSE_MS = 2,
    MOST_DOUBLINGS = 7,
};

uint64_t client_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static enum status set_up(struct dibs *client, struct dibs_options options, struct fault *fault)
{
    if (!client)
        return FAIL(fault, STATUS_TRYAGAIN, "no memory for a client");
    options.server = options.server ? options.server : DIBS_DEFAULT_SERVER;
    text_excerpt(text_of(options.server), client->server);
    client->timeout_ms = options.timeout_ms ? options.timeout_ms : DIBS_DEFAULT_TIMEOUT_MS;
    client->silence_ms = options.silence_ms ? options.silence_ms : DIBS_DEFAULT_SILENCE_MS;
    client->expiry_ms = NEVER;
    client->random = (uintptr_t)client ^ client_now_ms() ^ (uint64_t)getpid() << 32;
    TRY(channel_open(&client->channel, &options, fault));
    if (options.queue > DIBS_MOST_QUEUE)
        return FAIL(fault, STATUS_ERR, "a queue holds at most %d requests", DIBS_MOST_QUEUE);
    if (!queue_open(&client->queue, options.queue ? options.queue : DIBS_DEFAULT_QUEUE))
        return FAIL(fault, STATUS_TRYAGAIN, "no memory for a client's queue");
    return STATUS_OK;
}

enum dibs_status dibs_open(struct dibs **client, const struct dibs_options *options,
                           char message[DIBS_MESSAGE_SIZE])
{
    struct fault fault = {""};
    *client = calloc(1, sizeof **client);
    enum status status = set_up(*client, options ? *options : (struct dibs_options){0}, &fault);
    if (status != STATUS_OK) {
        dibs_close(*client);
        *client = NULL;
    }
    if (message)
        (void)snprintf(message, DIBS_MESSAGE_SIZE, "%s", fault.text);
    return (enum dibs_status)status;
}

void dibs_close(struct dibs *client)
{
    if (!client)
        return;
    client->busy = client->closing = true;
    outcome_expire(client, NEVER, "the client was closed");
    channel_close(&client->channel);
    queue_close(&client->queue);
    free(client);
}

enum dibs_status dibs_submit(struct dibs *client, const struct dibs_request *request,
                             dibs_callback *callback, void *context)
{
    const struct command *command = command_by_op(request->op);
    if (!command || client->closing)
        return DIBS_ERR;
    size_t size = wire_request_size(command, request);
    if (size > LIMIT_REQUEST)
        return DIBS_ERR;
    struct pending *pending = queue_add(&client->queue, size);
    if (!pending)
        return DIBS_FULL;

    char *frame = queue_frame(&client->queue, pending);
    wire_put_request(frame, command, request);
    wire_raise_after(frame, command, client->last_id);
    pending->command = command;
    pending->callback = callback;
    pending->context = context;
    pending->reply_count = (uint32_t)wire_reply_count(command, request);
    // The present millisecond is partly gone, and a deadline is never early.
    pending->deadline_ms =
        client_now_ms() + 1 + (request->timeout_ms ? request->timeout_ms : client->timeout_ms);
    client->expiry_ms = min_u64(client->expiry_ms, pending->deadline_ms);
    client->unfinished++;
    return DIBS_OK;
}

// The pause is partly random, so that many clients do not come back at once.
static void back_off(struct dibs *client, uint64_t now_ms)
{
    uint64_t half = (uint64_t)FIRST_PAUSE_MS / 2 << min_u64(client->setbacks++, MOST_DOUBLINGS);
    client->retry_ms = now_ms + half + random_next(&client->random) % (half + 1);
}

static void hang_up(struct dibs *client, uint64_t now_ms)
{
    channel_hang_up(&client->channel);
    outcome_new_round(client);
    back_off(client, now_ms);
}

static bool is_on_the_wire(const struct dibs *client)
{
    return client->queue.awaited < client->queue.unsent;
}

// When the daemon will have been silent for too long.
static uint64_t silence_due_ms(const struct dibs *client)
{
    enum channel_state state = client->channel.state;
    bool owed = state == CHANNEL_READY ? is_on_the_wire(client) : state != CHANNEL_CLOSED;
    return owed ? client->heard_ms + client->silence_ms : NEVER;
}

static uint64_t dial_due_ms(const struct dibs *client)
{
    bool wanted = client->channel.state == CHANNEL_CLOSED && client->unfinished > 0;
    return wanted ? client->retry_ms : NEVER;
}

// When to stop sending, and to start a new round as soon as the wire is empty. Parked requests pin
// the places behind them, and a few must not keep a whole queue waiting (P7).
static uint64_t round_due_ms(const struct dibs *client)
{
    const struct queue *queue = &client->queue;
    if (queue->head == queue->awaited)
        return NEVER;
    bool pinned = queue_is_full(queue) && client->unfinished <= queue->capacity / 2;
    return pinned || client->parked == 0 ? 0 : client->retry_ms;
}

static struct text output_at(const struct dibs *client, uint64_t now_ms)
{
    return queue_output(&client->queue, round_due_ms(client) <= now_ms);
}

static enum status take_replies(struct dibs *client, uint64_t now_ms)
{
    struct channel *channel = &client->channel;
    for (struct item frame;
         channel->state == CHANNEL_READY && frame_take(&channel->unread, &frame);) {
        size_t parked = client->parked;
        if (!outcome_of_reply(client, frame))
            return FAIL(&client->trouble, STATUS_IO, "it sent something that is not the reply");
        if (parked == 0 && client->parked > 0)
            back_off(client, now_ms);
    }
    return channel_check_unread(channel, &client->trouble);
}

static enum status receive(struct dibs *client, uint64_t now_ms)
{
    if (client->channel.state == CHANNEL_CLOSED)
        return STATUS_OK;
    bool heard = false;
    bool was_ready = client->channel.state == CHANNEL_READY;
    TRY(channel_receive(&client->channel, &heard, &client->trouble));
    if (!was_ready && client->channel.state == CHANNEL_READY)
        client->trouble.text[0] = '\0';
    if (heard)
        client->heard_ms = now_ms;
    else if (silence_due_ms(client) <= now_ms)
        return FAIL(&client->trouble, STATUS_IO, "it was silent for %u ms", client->silence_ms);
    return take_replies(client, now_ms);
}

static enum status transmit(struct dibs *client, uint64_t now_ms)
{
    if (dial_due_ms(client) <= now_ms) {
        client->heard_ms = now_ms;
        TRY(channel_dial(&client->channel, &client->trouble));
    }
    if (client->channel.state == CHANNEL_READY && !is_on_the_wire(client)) {
        client->heard_ms = now_ms;
        if (round_due_ms(client) <= now_ms)
            outcome_new_round(client);
    }
    size_t sent = 0;
    enum status status =
        channel_send(&client->channel, output_at(client, now_ms), &sent, &client->trouble);
    queue_mark_sent(&client->queue, sent);
    return status;
}

// Receiving comes first: a reply that has arrived beats its deadline, and a connection that died
// while idle is noticed before a request is put in doubt on it.
void dibs_process(struct dibs *client)
{
    if (client->busy)
        return;
    client->busy = true;
    enum status received = receive(client, client_now_ms());
    uint64_t now_ms = client_now_ms(); // callbacks take their time
    if (received != STATUS_OK)
        hang_up(client, now_ms);
    if (received == STATUS_ERR)
        outcome_expire(client, NEVER, "gave up");
    if (client->expiry_ms <= now_ms)
        outcome_expire(client, now_ms, "no answer in time");
    if (transmit(client, now_ms) != STATUS_OK)
        hang_up(client, now_ms);
    client->busy = false;
}

int dibs_timeout_ms(const struct dibs *client)
{
    uint64_t now_ms = client_now_ms();
    const struct channel *channel = &client->channel;
    if (channel->state == CHANNEL_READY && !channel->blocked &&
        output_at(client, now_ms).length > 0)
        return 0;
    uint64_t due_ms = min_u64(silence_due_ms(client), dial_due_ms(client));
    if (client->unfinished > 0)
        due_ms = min_u64(due_ms, client->expiry_ms);
    if (!is_on_the_wire(client))
        due_ms = min_u64(due_ms, round_due_ms(client));
    return due_ms == NEVER ? -1 : (int)min_u64(due_ms - min_u64(now_ms, due_ms), INT_MAX);
}

int dibs_fd(const struct dibs *client)
{
    return client->channel.poller;
}

size_t dibs_unfinished(const struct dibs *client)
{
    return client->unfinished;
}
