// Holds a call against its connection's pass. On the connection's core.
#pragma once

#include "net/codec/codec.h"

bool guard_examine(struct codec *codec, const struct call *call, struct buffer *reply);

// Whether the call is to be dispatched. If not, as for any LOGIN, it has added the reply.
static inline bool guard_admits(struct codec *codec, const struct call *call, struct buffer *reply)
{
    return (!codec->pass.limited && call->command->op != OP_LOGIN) ||
           guard_examine(codec, call, reply);
}
