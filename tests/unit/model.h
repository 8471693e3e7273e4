// What a client may conclude about one name from the answers that it has had.
#pragma once

#include "core/request.h"

// An owner is one letter from 'a' on.
enum {
    MODEL_OWNERS = 3
};

// More than one state is possible after a change whose answer was lost. All zeroes is a free name.
struct belief {
    bool surely_held;
    unsigned holders; // a bit for each owner that may hold it
    unsigned unheard; // a bit for each that may hold it under an id that was never heard
    uint64_t last_id; // the greatest that was heard
};

// Takes in a name's requests in the order of sending, and fails the test at an impossible answer.
// `owner` is the one that was sent. Returns whether the answer has an id not heard before.
bool belief_update(struct belief *belief, const struct request *request, unsigned owner);
