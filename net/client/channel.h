// A client's socket: dialling, TLS, the hello, the login, and bytes in and out. Only channel_open
// blocks.
#pragma once

#include "net/client/cipher.h"
#include "net/client/dibs.h"
#include "net/codec/frame.h"

#include <netdb.h>
#include <sys/un.h>

enum {
    CHANNEL_TOKEN_MOST = 256
};

enum channel_state {
    CHANNEL_CLOSED,
    CHANNEL_DIALLING, // the hello has yet to be sent
    CHANNEL_GREETING, // the daemon's has yet to arrive
    CHANNEL_GREETED,  // the token has yet to be sent
    CHANNEL_LOGGING_IN,
    CHANNEL_READY,
};

struct channel {
    enum channel_state state;
    int poller; // an epoll that holds the socket, so that callers see one descriptor for good
    int socket;
    bool blocked; // the socket takes no more, and the poller watches for room
    struct addrinfo *addresses;
    const struct addrinfo *address; // the one to dial
    struct addrinfo unix_address;   // what it is for a Unix socket, with no `addresses`
    struct sockaddr_un unix_path;
    struct cipher cipher;
    char login[2 * FRAME_HEAD_SIZE + CHANNEL_TOKEN_MOST];
    size_t login_size; // 0 without a token
    char *input;
    struct text unread; // within `input`, and left where it is until the next channel_receive
};

// The channel must be closed even if this fails.
MUST_CHECK enum status channel_open(struct channel *channel, const struct dibs_options *options,
                                    struct fault *fault);
void channel_close(struct channel *channel);

// After any failure of the functions below, the caller hangs up.
MUST_CHECK enum status channel_dial(struct channel *channel, struct fault *fault);
void channel_hang_up(struct channel *channel);

// Sends what the socket takes of the hello, the login or, once the channel is ready, of `output`.
MUST_CHECK enum status channel_send(struct channel *channel, struct text output, size_t *sent,
                                    struct fault *fault);

// Adds what has arrived to `unread`. STATUS_ERR means a peer that it is no use to dial again.
MUST_CHECK enum status channel_receive(struct channel *channel, bool *heard, struct fault *fault);

// Fails if the frame that is partly there could never fit.
MUST_CHECK enum status channel_check_unread(const struct channel *channel, struct fault *fault);
