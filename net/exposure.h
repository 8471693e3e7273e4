// The rule for every port: beyond loopback it needs tokens and TLS, unless the operator has turned
// one off by name. Any thread.
#pragma once

#include "core/status.h"

#include <stdbool.h>
#include <sys/socket.h>

struct protection {
    bool has_tokens;
    bool has_tls;
    bool insecure_no_tokens;
    bool insecure_no_tls;
};

// Whether only this machine can reach it: loopback, or a Unix socket.
bool exposure_is_local(const struct sockaddr *address);

// Whether the address may be listened on. `name` is how the message shows it.
MUST_CHECK enum status exposure_check(const struct sockaddr *address, const char *name,
                                      struct protection protection, struct fault *fault);
