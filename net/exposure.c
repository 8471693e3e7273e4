#include "net/exposure.h"

#include <netinet/in.h>

bool exposure_is_local(const struct sockaddr *address)
{
    const void *raw = address;
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)raw)->sin6_addr);
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)raw)->sin_addr.s_addr) >> IN_CLASSA_NSHIFT ==
               IN_LOOPBACKNET;
    return address->sa_family == AF_UNIX;
}

enum status exposure_check(const struct sockaddr *address, const char *name,
                           struct protection protection, struct fault *fault)
{
    bool lacks_tokens = !protection.has_tokens && !protection.insecure_no_tokens;
    bool lacks_tls = !protection.has_tls && !protection.insecure_no_tls;
    if (exposure_is_local(address) || (!lacks_tokens && !lacks_tls))
        return STATUS_OK;
    return FAIL(fault, STATUS_ERR, "%s is beyond loopback, so it needs %s%s%s", name,
                lacks_tokens ? "a token (serve on 127.0.0.1 and run `dibs token create`, or give "
                               "--insecure-no-tokens)"
                             : "",
                lacks_tokens && lacks_tls ? " and " : "",
                lacks_tls ? "TLS (give --tls-cert and --tls-key, or --insecure-no-tls)" : "");
}
