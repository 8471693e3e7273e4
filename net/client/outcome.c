// How a request ends. Two rules hold throughout:
//   1. Doubt is never reported as a "no", nor as "nothing changed" (P4).
//   2. A request is not sent again behind a later one for its name. It ends with an error instead.
//
// A callback may add requests, so loops here run by number and keep no pointer to a frame.
#include "net/client/client.h"

#include "net/client/wire.h"

static const char overtaken[] =
    "not retried, since a later request for the name may have gone ahead";

static void mark_ended(struct dibs *client, struct pending *pending)
{
    pending->ended = true;
    client->unfinished--;
    client->parked -= pending->parked;
}

// Ends a request that has had no answer.
static void give_up(struct dibs *client, uint64_t number, const char *what)
{
    struct queue *queue = &client->queue;
    struct pending *pending = queue_at(queue, number);
    pending->in_doubt |= number >= queue->awaited && number < queue->unsent;
    const char *effect = "";
    if (repeat_has_effect(pending->command))
        effect =
            pending->in_doubt ? "; the change may or may not have happened" : "; nothing changed";
    fault_describe(&client->message, "%s: %s%s%.300s%s", client->server, what,
                   client->trouble.text[0] ? ": " : "", client->trouble.text, effect);
    struct dibs_reply reply = {
        .status = pending->in_doubt ? DIBS_UNAVAILABLE : DIBS_TRYAGAIN,
        .message = client->message.text,
    };
    mark_ended(client, pending);
    if (pending->callback)
        pending->callback(pending->context, &reply);
}

// The awaited request has been decided, so those parked before it can no longer go first.
static void end_overtaken(struct dibs *client)
{
    struct queue *queue = &client->queue;
    const struct footprint *decided = queue_footprint(queue, queue->awaited);
    for (uint64_t number = queue->head; number < queue->awaited; number++)
        if (!queue_at(queue, number)->ended &&
            repeat_order_matters(queue_footprint(queue, number), decided))
            give_up(client, number, overtaken);
}

static void park(struct dibs *client, struct pending *pending, struct item frame)
{
    wire_describe_error(frame, &client->trouble);
    pending->in_doubt |= frame.kind == STATUS_UNAVAILABLE;
    if (!pending->ended) {
        pending->parked = true;
        client->parked++;
    }
    queue_mark_replied(&client->queue);
}

// The reply speaks only for the last attempt, so it stands only if it rules out an earlier success.
static void keep_doubt(const struct footprint *request, struct dibs_reply *reply)
{
    if (repeat_answer_stands(request, (enum status)reply->status))
        return;
    if (reply->status == DIBS_NO)
        *reply = (struct dibs_reply){
            .message = "a reply was lost and the repeat was refused, so the change may or may not "
                       "have happened; look the name up to see who holds it now",
        };
    reply->status = DIBS_UNAVAILABLE;
}

static void deliver(struct dibs *client, struct pending *pending, struct dibs_reply *reply)
{
    if (pending->in_doubt)
        keep_doubt(queue_footprint(&client->queue, client->queue.awaited), reply);
    if (reply->ids && reply->status == DIBS_OK && pending->command->reply == REPLY_IDS)
        client->last_id = max_u64(client->last_id, dibs_reply_id(reply, reply->count - 1));
    // The place is freed first, so that the callback can fill it again.
    dibs_callback *callback = pending->callback;
    void *context = pending->context;
    mark_ended(client, pending);
    queue_mark_replied(&client->queue);
    if (callback)
        callback(context, reply);
}

bool outcome_of_reply(struct dibs *client, struct item frame)
{
    struct pending *pending = queue_awaited(&client->queue);
    struct dibs_reply reply;
    if (!pending ||
        !wire_read_reply(frame, pending->command, pending->reply_count, &reply, &client->message))
        return false;
    if (reply.status == DIBS_TRYAGAIN || reply.status == DIBS_UNAVAILABLE) {
        park(client, pending, frame);
        return true;
    }
    if (client->parked == 0) {
        client->setbacks = 0;
        client->trouble.text[0] = '\0';
    } else if (reply.status == DIBS_OK || reply.status == DIBS_NO) {
        end_overtaken(client);
    }
    if (pending->ended)
        queue_mark_replied(&client->queue);
    else
        deliver(client, pending, &reply);
    return true;
}

void outcome_expire(struct dibs *client, uint64_t now_ms, const char *what)
{
    struct queue *queue = &client->queue;
    client->expiry_ms = NEVER;
    for (uint64_t number = queue->head, tail = queue->tail; number < tail; number++) {
        const struct pending *pending = queue_at(queue, number);
        if (pending->ended)
            continue;
        if (pending->deadline_ms <= now_ms)
            give_up(client, number, what);
        else
            client->expiry_ms = min_u64(client->expiry_ms, pending->deadline_ms);
    }
    queue_sweep(queue);
}

// Whether a later change for the request's name may have taken effect. A run of one command that
// was merely cut off is exempt, if it would come out as it did the first time.
static bool may_be_overtaken(struct queue *queue, uint64_t number,
                             const uint64_t doubt_ends[OP_END])
{
    const struct pending *pending = queue_at(queue, number);
    const struct footprint *footprint = queue_footprint(queue, number);
    bool reruns = !pending->parked && repeat_can_rerun(pending->command);
    uint64_t end = 0;
    for (enum op op = 1; op < OP_END; op++)
        if (!reruns || op != pending->command->op)
            end = max_u64(end, doubt_ends[op]);
    for (uint64_t later = number + 1; later < end; later++) {
        const struct pending *other = queue_at(queue, later);
        if (other->in_doubt && other->command->changes &&
            (!reruns || other->command != pending->command) &&
            repeat_order_matters(footprint, queue_footprint(queue, later)))
            return true;
    }
    return false;
}

void outcome_new_round(struct dibs *client)
{
    struct queue *queue = &client->queue;
    // Where each command's changes in doubt end, which spares most requests a search.
    uint64_t doubt_ends[OP_END] = {0};
    for (uint64_t number = queue->head; number < queue->unsent; number++) {
        struct pending *pending = queue_at(queue, number);
        pending->in_doubt |= number >= queue->awaited;
        if (pending->in_doubt && repeat_has_effect(pending->command))
            doubt_ends[pending->command->op] = number + 1;
    }
    for (uint64_t number = queue->head; number < queue->unsent; number++) {
        const struct pending *pending = queue_at(queue, number);
        if (pending->ended)
            continue;
        const char *risk = pending->in_doubt ? repeat_risk(queue_footprint(queue, number)) : NULL;
        if (risk)
            give_up(client, number, risk);
        else if (may_be_overtaken(queue, number, doubt_ends))
            give_up(client, number, overtaken);
    }
    queue_rewind(queue);
    client->parked = 0;
    for (uint64_t number = queue->head; number < queue->tail; number++) {
        struct pending *pending = queue_at(queue, number);
        pending->parked = false;
        // The next connection may have another worker, whose IDs are behind (P5).
        wire_raise_after(queue_frame(queue, pending), pending->command, client->last_id);
    }
}
