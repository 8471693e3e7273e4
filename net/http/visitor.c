#include "net/http/visitor.h"

#include <arpa/inet.h>

enum visitor visitor_identify(const struct charter *charter, const char *authorization)
{
    if (authorization == NULL)
        return VISITOR_ANONYMOUS;
    struct text scheme = {authorization, strcspn(authorization, " ")};
    const char *secret = authorization + scheme.length;
    secret += strspn(secret, " ");
    struct clearance clearance = tokens_check(&charter->tokens, text_of(secret));
    if (!text_is_word(scheme, "BEARER") || clearance.role == ROLE_NONE)
        return VISITOR_IMPOSTOR;
    return clearance.role == ROLE_ADMIN && !clearance.scoped ? VISITOR_ADMIN : VISITOR_KNOWN;
}

bool visitor_host_is_safe(const char *host)
{
    if (host == NULL)
        return true;
    bool is_v6 = host[0] == '[';
    struct text name = {host + is_v6, strcspn(host + is_v6, is_v6 ? "]" : ":")};
    char literal[INET6_ADDRSTRLEN] = "";
    if (name.length < sizeof literal)
        text_copy(literal, name);
    struct in6_addr address;
    return text_is_word(name, "LOCALHOST") ||
           inet_pton(is_v6 ? AF_INET6 : AF_INET, literal, &address) == 1;
}
