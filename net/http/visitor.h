// Who may see what on the HTTP port. Each header is NULL if it was not sent.
#pragma once

#include "core/charter.h"

enum visitor {
    VISITOR_ANONYMOUS,
    VISITOR_IMPOSTOR, // has shown something that is no token
    VISITOR_KNOWN,
    VISITOR_ADMIN, // of the whole node, so every tenant's names are theirs to see
};

enum visitor visitor_identify(const struct charter *charter, const char *authorization);

// A web page can point a name of its own at 127.0.0.1, and then read whatever answers there. The
// browser still sends that name as the Host, and so never one that passes here.
bool visitor_host_is_safe(const char *host);
