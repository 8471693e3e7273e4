// What each path answers. On the HTTP thread.
#pragma once

#include "net/http/history.h"

#include <microhttpd.h>

struct site {
    bool is_local; // only this machine can reach it
    bool needs_token;
    struct crew *crew;
    struct inquiry *inquiry;
    uint64_t started_ms;
    size_t unsent; // bytes of bodies
    struct history history;
};

// An MHD_AccessHandlerCallback, whose context is the site.
enum MHD_Result routes_answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *upload,
                              size_t *upload_size, void **request_state);
