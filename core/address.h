// HOST:PORT, as users write it. Any thread.
#pragma once

#include "core/text.h"

struct address {
    char host[256];   // an IPv6 address without its brackets
    const char *port; // in the text that was parsed
    uint16_t port_number;
};

MUST_CHECK bool address_parse(struct address *address, const char *text);
