// One connection's requests in flight: it writes them, and checks their replies. No I/O.
#pragma once

#include "bench/load/loop.h"

struct flight {
    struct question question;
    uint64_t sent_ns;
};

struct window {
    const struct plan *plan;
    struct flight *flights; // a ring of `depth`
    size_t oldest;
    size_t waiting;
    struct history history;
    bool hello_sent;
    bool hello_heard;
    char *output;
    char *input;
    size_t input_size;
    size_t input_length;
};

// False if memory is short. Call window_close either way.
MUST_CHECK bool window_open(struct window *window, const struct plan *plan);
void window_close(struct window *window);

// Writes requests over `output`, as many as the depth allows, numbered from `*number` up to `end`.
// Returns the number of bytes.
size_t window_fill(struct window *window, uint64_t *number, uint64_t end, uint64_t now_ns);

// Checks and counts the replies, after `length` more bytes were put behind `input_length`.
MUST_CHECK enum status window_receive(struct window *window, size_t length, uint64_t now_ns,
                                      struct tally *tally, struct fault *fault);
