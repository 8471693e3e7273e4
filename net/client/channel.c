#include "net/client/channel.h"

#include "core/address.h"

#include "net/client/wire.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <unistd.h>

// Twice the longest reply, which is that of a NEXTID.
#define INPUT_SIZE MIB

static enum status resolve(struct channel *channel, const char *server, struct fault *fault)
{
    char excerpt[TEXT_EXCERPT_SIZE];
    struct address address;
    if (!address_parse(&address, server) || address.port_number == 0)
        return FAIL(fault, STATUS_ERR, "'%s' is not a server; write HOST:PORT, such as %s",
                    text_excerpt(text_of(server), excerpt), DIBS_DEFAULT_SERVER);

    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int error = getaddrinfo(address.host, address.port, &hints, &channel->addresses);
    if (error != 0)
        return FAIL(fault, STATUS_TRYAGAIN, "cannot resolve the host '%s': %s",
                    text_excerpt(text_of(address.host), excerpt), gai_strerror(error));
    channel->address = channel->addresses;
    return STATUS_OK;
}

enum status channel_open(struct channel *channel, const char *server, struct fault *fault)
{
    *channel = (struct channel){
        .socket = -1,
        .poller = epoll_create1(EPOLL_CLOEXEC),
        .input = malloc(INPUT_SIZE),
    };
    if (channel->poller < 0 || !channel->input)
        return FAIL(fault, STATUS_TRYAGAIN, "cannot make a client: %m");
    channel->unread = (struct text){channel->input, 0};
    return resolve(channel, server, fault);
}

void channel_close(struct channel *channel)
{
    if (channel->socket >= 0)
        close(channel->socket);
    if (channel->poller >= 0)
        close(channel->poller);
    if (channel->addresses)
        freeaddrinfo(channel->addresses);
    free(channel->input);
}

static enum status broken(const struct channel *channel, struct fault *fault)
{
    if (channel->state == CHANNEL_READY)
        return FAIL(fault, STATUS_IO, "the connection was lost (%m)");
    return FAIL(fault, STATUS_IO, "cannot connect (%m); check that dibsd is serving there");
}

static enum status watch(struct channel *channel, int operation, bool blocked, struct fault *fault)
{
    struct epoll_event event = {.events = blocked ? EPOLLIN | EPOLLOUT : EPOLLIN};
    channel->blocked = blocked;
    if (epoll_ctl(channel->poller, operation, channel->socket, &event) != 0)
        return broken(channel, fault);
    return STATUS_OK;
}

enum status channel_dial(struct channel *channel, struct fault *fault)
{
    const struct addrinfo *address = channel->address;
    const int on = 1;
    // Closing drops what is unsent, which could else arrive long after its request has ended.
    const struct linger abrupt = {.l_onoff = 1, .l_linger = 0};
    channel->state = CHANNEL_DIALLING;
    channel->socket = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (channel->socket < 0 ||
        setsockopt(channel->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0 ||
        setsockopt(channel->socket, SOL_SOCKET, SO_LINGER, &abrupt, sizeof abrupt) != 0 ||
        (connect(channel->socket, address->ai_addr, address->ai_addrlen) != 0 &&
         errno != EINPROGRESS))
        return broken(channel, fault);
    return watch(channel, EPOLL_CTL_ADD, true, fault);
}

void channel_hang_up(struct channel *channel)
{
    if (channel->socket >= 0) {
        // A forked child's copy of the socket would keep it in the poller.
        epoll_ctl(channel->poller, EPOLL_CTL_DEL, channel->socket, NULL);
        close(channel->socket);
    }
    if (channel->state != CHANNEL_READY)
        channel->address =
            channel->address->ai_next ? channel->address->ai_next : channel->addresses;
    channel->state = CHANNEL_CLOSED;
    channel->socket = -1;
    channel->unread.length = 0;
}

// On a socket that is still connecting, this gives EAGAIN or the reason why it could not.
static enum status send_some(struct channel *channel, struct text output, size_t *sent,
                             struct fault *fault)
{
    ssize_t size = 0;
    if (output.length > 0)
        size = send(channel->socket, output.bytes, output.length, MSG_NOSIGNAL);
    if (size < 0 && errno != EAGAIN)
        return broken(channel, fault);
    *sent = size < 0 ? 0 : (size_t)size;
    bool blocked = *sent < output.length;
    return blocked == channel->blocked ? STATUS_OK : watch(channel, EPOLL_CTL_MOD, blocked, fault);
}

// Requests wait for the daemon's hello, so that a peer which never greets leaves none in doubt.
enum status channel_send(struct channel *channel, struct text output, size_t *sent,
                         struct fault *fault)
{
    *sent = 0;
    if (channel->state == CHANNEL_READY)
        return send_some(channel, output, sent, fault);
    if (channel->state == CHANNEL_DIALLING) {
        char hello[FRAME_HELLO_SIZE];
        size_t size = 0;
        frame_put_hello(hello);
        TRY(send_some(channel, (struct text){hello, sizeof hello}, &size, fault));
        if (size > 0) // an empty socket takes all eight bytes or none
            channel->state = CHANNEL_GREETING;
    }
    return STATUS_OK;
}

static enum status take_hello(struct channel *channel, struct fault *fault)
{
    char hello[FRAME_HELLO_SIZE];
    frame_put_hello(hello);
    struct text input = channel->unread;
    struct item item;
    unsigned kind = (unsigned char)input.bytes[0];
    // A daemon with no room for a connection says so in RESP, before it knows the protocol.
    const struct text crowded = TEXT("-TRYAGAIN");
    if (memcmp(input.bytes, crowded.bytes, min_u64(input.length, crowded.length)) == 0)
        return FAIL(fault, STATUS_TRYAGAIN, "it has too many connections");
    if (kind == STATUS_ERR) {
        if (!frame_take(&input, &item))
            return STATUS_OK;
        wire_describe_error(item, fault);
        return STATUS_ERR;
    }
    if (memcmp(input.bytes, hello, min_u64(input.length, sizeof hello)) != 0)
        return FAIL(fault, STATUS_ERR,
                    "it does not speak version %d of the dibs protocol; "
                    "check the address",
                    FRAME_VERSION);
    if (channel->state == CHANNEL_GREETING && frame_take(&channel->unread, &item))
        channel->state = CHANNEL_READY;
    return STATUS_OK;
}

enum status channel_receive(struct channel *channel, bool *heard, struct fault *fault)
{
    size_t kept = channel->unread.length;
    channel->unread.bytes = memmove(channel->input, channel->unread.bytes, kept);
    ssize_t size = recv(channel->socket, channel->input + kept, INPUT_SIZE - kept, 0);
    *heard = size > 0;
    if (size < 0)
        return errno == EAGAIN ? STATUS_OK : broken(channel, fault);
    if (size == 0)
        return FAIL(fault, STATUS_IO, "it closed the connection");
    channel->unread.length += (size_t)size;
    return channel->state == CHANNEL_READY ? STATUS_OK : take_hello(channel, fault);
}

enum status channel_check_unread(const struct channel *channel, struct fault *fault)
{
    if (channel->unread.length >= FRAME_HEAD_SIZE && frame_size(channel->unread.bytes) > INPUT_SIZE)
        return FAIL(fault, STATUS_IO, "it sent a reply that is too long");
    return STATUS_OK;
}
