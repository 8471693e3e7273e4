// The client's side of TLS, over a socket that never blocks. It always verifies the daemon.
#pragma once

#include "core/status.h"
#include "core/text.h"

// All zeroes is one that is not in use.
struct cipher {
    struct ssl_ctx_st *context;
    char name[256];      // that the certificate must have
    struct ssl_st *ssl;  // of this connection
    struct bio_st *wire; // what is sealed and not sent yet, and received and not opened yet
    bool heard;          // anything, on this connection
};

// Without `ca`, it trusts the system's authorities. Close the cipher even if this fails.
MUST_CHECK enum status cipher_open(struct cipher *cipher, const char *ca, const char *name,
                                   struct fault *fault);
void cipher_close(struct cipher *cipher);

// For each connection.
MUST_CHECK enum status cipher_begin(struct cipher *cipher, struct fault *fault);
void cipher_end(struct cipher *cipher);

// The room for bytes from the socket, and how many were put there. The second returns STATUS_ERR
// for a peer that it is no use to dial again.
char *cipher_room(struct cipher *cipher, size_t *size);
MUST_CHECK enum status cipher_received(struct cipher *cipher, struct text bytes,
                                       struct fault *fault);

// Opens what has been received into `plain`, which has `*size` bytes, and sets that to how many
// were used. STATUS_ERR is as above.
MUST_CHECK enum status cipher_unseal(struct cipher *cipher, char *plain, size_t *size,
                                     struct fault *fault);

// Returns how much it has taken, which is nothing until the daemon is verified and what it took
// before has been sent. What it takes can no longer be held back.
size_t cipher_seal(struct cipher *cipher, struct text plain);

// The next bytes for the socket, and how many it took.
struct text cipher_output(struct cipher *cipher);
void cipher_sent(struct cipher *cipher, size_t size);
