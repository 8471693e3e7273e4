// The blocking calls: a small event loop round the pipelined ones.
#include "net/client/client.h"

#include <poll.h>

struct call {
    struct dibs *client;
    struct dibs_reply *reply;
    bool ended;
};

// A signal only ends the turn early.
static void take_turn(struct dibs *client, uint64_t most_ms)
{
    int timeout_ms = dibs_timeout_ms(client);
    uint64_t wait_ms = min_u64(timeout_ms < 0 ? INT32_MAX : (uint64_t)timeout_ms, most_ms);
    if (wait_ms > 0)
        (void)poll(&(struct pollfd){.fd = dibs_fd(client), .events = POLLIN}, 1, (int)wait_ms);
    dibs_process(client);
}

void dibs_wait(struct dibs *client, size_t most)
{
    while (!client->busy && client->unfinished > most)
        take_turn(client, NEVER);
}

// The reply's texts stay in the input until the next turn, but its message would not outlast this.
static void keep_reply(void *context, const struct dibs_reply *reply)
{
    struct call *call = context;
    *call->reply = *reply;
    if (reply->message[0] != '\0') {
        fault_describe(&call->client->call_message, "%s", reply->message);
        call->reply->message = call->client->call_message.text;
    }
    call->ended = true;
}

// The wait for room counts against the request's time.
static enum dibs_status submit_in_time(struct call *call, struct dibs_request request)
{
    struct dibs *client = call->client;
    uint64_t deadline_ms =
        client_now_ms() + (request.timeout_ms ? request.timeout_ms : client->timeout_ms);
    enum dibs_status status;
    while ((status = dibs_submit(client, &request, keep_reply, call)) == DIBS_FULL) {
        take_turn(client, deadline_ms - min_u64(client_now_ms(), deadline_ms));
        uint64_t now_ms = client_now_ms();
        if (now_ms >= deadline_ms)
            break;
        request.timeout_ms = (uint32_t)(deadline_ms - now_ms);
    }
    return status;
}

static enum dibs_status refuse(struct dibs_reply *reply, enum dibs_status status,
                               const char *message)
{
    *reply = (struct dibs_reply){.status = status, .message = message};
    return status;
}

enum dibs_status dibs_call(struct dibs *client, const struct dibs_request *request,
                           struct dibs_reply *reply)
{
    if (client->busy)
        return refuse(reply, DIBS_ERR, "a callback cannot make a blocking call; use dibs_submit");
    struct call call = {client, reply, false};
    enum dibs_status status = submit_in_time(&call, *request);
    if (status == DIBS_FULL)
        return refuse(reply, DIBS_TRYAGAIN, "the client's queue stayed full; nothing changed");
    if (status != DIBS_OK)
        return refuse(reply, status, "the request has an unknown op, or is over 2 MiB");
    while (!call.ended)
        take_turn(client, NEVER);
    return reply->status;
}
