#include "core/status.h"

#include <stdarg.h>
#include <stdio.h>

const char *status_word(enum status status)
{
    switch (status) {
    case STATUS_OK:
        return "OK";
    case STATUS_NO:
        return "TAKEN";
    case STATUS_BADNAME:
        return "BADNAME";
    case STATUS_NONAMESPACE:
        return "NONAMESPACE";
    case STATUS_KEYREUSED:
        return "KEYREUSED";
    case STATUS_NOAUTH:
        return "NOAUTH";
    case STATUS_NOPERM:
        return "NOPERM";
    case STATUS_RATELIMIT:
        return "RATELIMIT";
    case STATUS_TRYAGAIN:
        return "TRYAGAIN";
    case STATUS_UNAVAILABLE:
    case STATUS_IO:
    case STATUS_DAMAGED:
        return "UNAVAILABLE";
    case STATUS_ERR:
        break;
    }
    return "ERR";
}

const char *reason_word(enum reason reason)
{
    switch (reason) {
    case REASON_CLAIMED:
        return "claimed";
    case REASON_NOT_HOLDER:
        return "not-holder";
    case REASON_NOT_CLAIMED:
        return "not-claimed";
    case REASON_RESERVED:
        return "reserved";
    case REASON_COOLING:
        return "cooling";
    case REASON_LOOK_ALIKE:
        return "look-alike";
    case REASON_MARKED:
        break;
    }
    return "unknown";
}

void fault_describe(struct fault *fault, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(fault->text, sizeof fault->text, format, arguments);
    va_end(arguments);
}
