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

#define UNIX_PREFIX "unix:"

static enum status aim_at_path(struct channel *channel, struct text path, struct fault *fault)
{
    struct sockaddr_un *local = &channel->unix_path;
    if (path.length - 1 >= sizeof local->sun_path - 1)
        return FAIL(fault, STATUS_ERR, "a Unix socket's path is 1 to %zu bytes",
                    sizeof local->sun_path - 1);
    local->sun_family = AF_UNIX;
    text_copy(local->sun_path, path);
    channel->unix_address = (struct addrinfo){.ai_family = AF_UNIX,
                                              .ai_addr = (struct sockaddr *)local,
                                              .ai_addrlen = sizeof *local,
                                              .ai_next = &channel->unix_address};
    channel->address = &channel->unix_address;
    return STATUS_OK;
}

// Leaves `address` alone for a Unix socket.
static enum status resolve(struct channel *channel, const char *server, struct address *address,
                           struct fault *fault)
{
    if (strncmp(server, UNIX_PREFIX, strlen(UNIX_PREFIX)) == 0)
        return aim_at_path(channel, text_of(server + strlen(UNIX_PREFIX)), fault);
    char excerpt[TEXT_EXCERPT_SIZE];
    if (!address_parse(address, server) || address->port_number == 0)
        return FAIL(fault, STATUS_ERR,
                    "'%s' is not a server; write HOST:PORT, such as %s, or unix:PATH",
                    text_excerpt(text_of(server), excerpt), DIBS_DEFAULT_SERVER);

    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int error = getaddrinfo(address->host, address->port, &hints, &channel->addresses);
    if (error != 0)
        return FAIL(fault, STATUS_TRYAGAIN, "cannot resolve the host '%s': %s",
                    text_excerpt(text_of(address->host), excerpt), gai_strerror(error));
    channel->address = channel->addresses;
    return STATUS_OK;
}

static enum status keep_token(struct channel *channel, struct text token, struct fault *fault)
{
    if (token.length > CHANNEL_TOKEN_MOST)
        return FAIL(fault, STATUS_ERR, "that is too long to be a token");
    char *end = frame_put_text(channel->login + FRAME_HEAD_SIZE, FIELD_SECRET, token);
    if (token.length > 0)
        channel->login_size = (size_t)(frame_close(channel->login, OP_LOGIN, end) - channel->login);
    return STATUS_OK;
}

enum status channel_open(struct channel *channel, const struct dibs_options *options,
                         struct fault *fault)
{
    *channel = (struct channel){
        .socket = -1,
        .poller = epoll_create1(EPOLL_CLOEXEC),
        .input = malloc(INPUT_SIZE),
    };
    if (channel->poller < 0 || !channel->input)
        return FAIL(fault, STATUS_TRYAGAIN, "cannot make a client: %m");
    channel->unread = (struct text){channel->input, 0};
    struct address address = {.host = "localhost"};
    TRY(resolve(channel, options->server, &address, fault));
    if (options->tls || options->tls_ca || options->tls_name)
        TRY(cipher_open(&channel->cipher, options->tls_ca,
                        options->tls_name ? options->tls_name : address.host, fault));
    return keep_token(channel, text_of(options->token ? options->token : ""), fault);
}

void channel_close(struct channel *channel)
{
    if (channel->socket >= 0)
        close(channel->socket);
    if (channel->poller >= 0)
        close(channel->poller);
    if (channel->addresses)
        freeaddrinfo(channel->addresses);
    cipher_close(&channel->cipher);
    explicit_bzero(channel->login, sizeof channel->login);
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
        (address->ai_family != AF_UNIX &&
         setsockopt(channel->socket, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on) != 0) ||
        setsockopt(channel->socket, SOL_SOCKET, SO_LINGER, &abrupt, sizeof abrupt) != 0 ||
        (connect(channel->socket, address->ai_addr, address->ai_addrlen) != 0 &&
         errno != EINPROGRESS))
        return broken(channel, fault);
    if (channel->cipher.context)
        TRY(cipher_begin(&channel->cipher, fault));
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
    cipher_end(&channel->cipher);
    channel->state = CHANNEL_CLOSED;
    channel->socket = -1;
    channel->unread.length = 0;
}

// On a socket that is still connecting, this gives EAGAIN or the reason why it could not.
static enum status send_bytes(struct channel *channel, struct text output, size_t *sent,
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

static enum status flush(struct channel *channel, struct fault *fault)
{
    for (size_t sent = 1; sent > 0; cipher_sent(&channel->cipher, sent))
        TRY(send_bytes(channel, cipher_output(&channel->cipher), &sent, fault));
    return STATUS_OK;
}

// What is sealed counts as sent, also on failure, since it goes out whatever becomes of its
// request.
static enum status send_some(struct channel *channel, struct text output, size_t *sent,
                             struct fault *fault)
{
    if (!channel->cipher.ssl)
        return send_bytes(channel, output, sent, fault);
    TRY(flush(channel, fault));
    *sent = cipher_seal(&channel->cipher, output);
    return *sent > 0 ? flush(channel, fault) : STATUS_OK;
}

// Requests wait for the daemon's hello, so that a peer which never greets leaves none in doubt. So
// does the token, which is not for whatever else may have the port.
enum status channel_send(struct channel *channel, struct text output, size_t *sent,
                         struct fault *fault)
{
    *sent = 0;
    if (channel->state == CHANNEL_READY)
        return send_some(channel, output, sent, fault);
    if (channel->state == CHANNEL_CLOSED)
        return STATUS_OK;
    char hello[FRAME_HELLO_SIZE];
    struct text opening = TEXT("");
    if (channel->state == CHANNEL_DIALLING)
        opening = text_between(hello, frame_put_hello(hello));
    if (channel->state == CHANNEL_GREETED)
        opening = (struct text){channel->login, channel->login_size};
    size_t size = 0;
    TRY(send_some(channel, opening, &size, fault));
    if (size > 0) // an empty socket takes all of so few bytes, or none
        channel->state = channel->state == CHANNEL_DIALLING ? CHANNEL_GREETING : CHANNEL_LOGGING_IN;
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
    if (kind == STATUS_ERR || kind == STATUS_NOAUTH) {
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
        channel->state = channel->login_size > 0 ? CHANNEL_GREETED : CHANNEL_READY;
    return STATUS_OK;
}

// Sets `*size` from that of the room to what has come.
static enum status receive_bytes(struct channel *channel, char *room, size_t *size,
                                 struct fault *fault)
{
    ssize_t received = recv(channel->socket, room, *size, 0);
    *size = received > 0 ? (size_t)received : 0;
    if (received < 0 && errno != EAGAIN)
        return broken(channel, fault);
    return received == 0 ? FAIL(fault, STATUS_IO, "it closed the connection") : STATUS_OK;
}

static enum status receive_some(struct channel *channel, char *room, size_t *size, bool *heard,
                                struct fault *fault)
{
    struct cipher *cipher = &channel->cipher;
    size_t received = *size;
    char *raw = cipher->ssl ? cipher_room(cipher, &received) : room;
    TRY(receive_bytes(channel, raw, &received, fault));
    *heard = received > 0;
    if (!cipher->ssl || !*heard) {
        *size = received;
        return STATUS_OK;
    }
    TRY(cipher_received(cipher, (struct text){raw, received}, fault));
    return cipher_unseal(cipher, room, size, fault);
}

enum status channel_receive(struct channel *channel, bool *heard, struct fault *fault)
{
    size_t kept = channel->unread.length;
    size_t size = INPUT_SIZE - kept;
    channel->unread.bytes = memmove(channel->input, channel->unread.bytes, kept);
    TRY(receive_some(channel, channel->input + kept, &size, heard, fault));
    channel->unread.length += size;
    if (size > 0 && channel->state <= CHANNEL_GREETING)
        return take_hello(channel, fault);
    // If the login failed, the daemon says so again to each request.
    if (channel->state == CHANNEL_LOGGING_IN && frame_take(&channel->unread, &(struct item){0}))
        channel->state = CHANNEL_READY;
    return STATUS_OK;
}

enum status channel_check_unread(const struct channel *channel, struct fault *fault)
{
    if (channel->unread.length >= FRAME_HEAD_SIZE && frame_size(channel->unread.bytes) > INPUT_SIZE)
        return FAIL(fault, STATUS_IO, "it sent a reply that is too long");
    return STATUS_OK;
}
