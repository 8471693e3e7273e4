#include "core/address.h"

bool address_parse(struct address *address, const char *text)
{
    const char *colon = strrchr(text, ':');
    struct text host = {text, colon == NULL ? 0 : (size_t)(colon - text)};
    if (host.length >= 2 && text[0] == '[' && text[host.length - 1] == ']')
        host = (struct text){text + 1, host.length - 2};
    uint64_t port;
    if (host.length == 0 || host.length >= sizeof address->host ||
        !text_to_number(text_of(colon + 1), &port) || port > UINT16_MAX)
        return false;
    *text_copy(address->host, host) = '\0';
    address->port = colon + 1;
    address->port_number = (uint16_t)port;
    return true;
}
