// The server's side of TLS, between buffers. It knows no socket.
#pragma once

#include "core/status.h"
#include "net/buffer.h"

#include <pthread.h>

// The first byte of a handshake, which starts nothing in either protocol.
#define TLS_FIRST_BYTE '\x16'

// The least for OpenSSL's own tables and some dozens of connections.
#define TLS_MEMORY_LEAST (4 * MIB)

// The certificate and key that new connections get. Any thread.
struct tls_identity {
    pthread_mutex_t lock;
    struct ssl_ctx_st *context;
    size_t memory; // that OpenSSL may take (P8)
};

// Before anything else uses OpenSSL, so that all of its memory is counted.
void tls_identity_open(struct tls_identity *identity, size_t memory);
void tls_identity_close(struct tls_identity *identity);

// Reads PEM files. On failure, the identity stays as it was.
MUST_CHECK enum status tls_identity_load(struct tls_identity *identity, const char *certificate,
                                         const char *key, struct fault *fault);

// Newcomers are turned away first, so that the connections in use have room for their records.
bool tls_is_over_budget(const struct tls_identity *identity, bool for_newcomer);

// One connection's, on its core. Each call adds what has to be sent to `sealed`.
struct tls;

// NULL if it cannot be made.
struct tls *tls_new(struct tls_identity *identity);
void tls_free(struct tls *tls);

bool tls_is_established(const struct tls *tls);

// Takes all of the input. Returns false if the peer has ended the conversation, or broken it.
MUST_CHECK bool tls_unseal(struct tls *tls, struct text input, struct buffer *plain,
                           struct buffer *sealed);

// These add nothing unless the conversation is established and unbroken.
void tls_seal(struct tls *tls, struct text plain, struct buffer *sealed);
void tls_say_goodbye(struct tls *tls, struct buffer *sealed);
