#include "bench/load/window.h"

#include <stdlib.h>

enum {
    HELLO_SIZE = 16
};

bool window_open(struct window *window, const struct plan *plan)
{
    size_t input_size = 64 * KIB + plan->material->batch * WIRE_ID_SIZE;
    *window = (struct window){
        .plan = plan,
        .flights = calloc(plan->depth, sizeof *window->flights),
        .hello_sent = !plan->wire->put_hello,
        .hello_heard = !plan->wire->put_hello,
        .output = malloc(HELLO_SIZE + plan->depth * WIRE_MESSAGE_SIZE),
        .input = malloc(input_size),
        .input_size = input_size,
    };
    return window->flights && window->output && window->input;
}

void window_close(struct window *window)
{
    free(window->flights);
    free(window->output);
    free(window->input);
}

// The place in the ring that is `steps` after the oldest, at most one turn on.
static size_t place_after(const struct window *window, size_t steps)
{
    size_t place = window->oldest + steps;
    return place < window->plan->depth ? place : place - window->plan->depth;
}

// By a timetable, a request that a stall has held back was waiting all that time.
static uint64_t start_of(const struct plan *plan, uint64_t number, uint64_t now_ns)
{
    if (plan->rate == 0)
        return now_ns;
    return number / plan->rate * NS_PER_S + number % plan->rate * NS_PER_S / plan->rate;
}

size_t window_fill(struct window *window, uint64_t *number, uint64_t end, uint64_t now_ns)
{
    const struct plan *plan = window->plan;
    char *to = window->output;
    if (!window->hello_sent && *number < end) {
        to = plan->wire->put_hello(to);
        window->hello_sent = true;
    }
    while (window->waiting < plan->depth && *number < end) {
        struct flight *flight = &window->flights[place_after(window, window->waiting++)];
        flight->sent_ns = start_of(plan, *number, now_ns);
        plan->workload->ask(plan->material, (*number)++, &flight->question);
        to = plan->wire->put(to, plan->namespace, &flight->question.query);
    }
    return (size_t)(to - window->output);
}

static enum status unreadable(const struct window *window, struct text input, struct fault *fault)
{
    char excerpt[TEXT_EXCERPT_SIZE];
    return FAIL(fault, STATUS_IO, "cannot read the reply \"%s\"; does the server speak %s?",
                text_excerpt(input, excerpt), window->plan->wire->summary);
}

static enum status take_hello(struct window *window, struct text *input, struct fault *fault)
{
    char hello[HELLO_SIZE];
    size_t size = (size_t)(window->plan->wire->put_hello(hello) - hello);
    if (memcmp(input->bytes, hello, min_u64(size, input->length)) != 0)
        return unreadable(window, *input, fault);
    window->hello_heard = input->length >= size;
    if (window->hello_heard)
        *input = (struct text){input->bytes + size, input->length - size};
    return STATUS_OK;
}

static enum status judge(struct window *window, const struct question *question,
                         const struct reply *reply, struct fault *fault)
{
    const struct plan *plan = window->plan;
    char excerpt[TEXT_EXCERPT_SIZE];
    if (reply->status > STATUS_NO)
        return FAIL(fault, STATUS_IO, "the server answered with an error: %s%s%s",
                    reply->word ? reply->word : "", reply->word ? " " : "",
                    text_excerpt(reply->text, excerpt));
    const char *wrong = plan->workload->check(plan->material, question, reply, &window->history);
    if (!wrong)
        return STATUS_OK;
    if (question->query.name.length == 0)
        return FAIL(fault, STATUS_NO, "wrong answer: %s", wrong);
    return FAIL(fault, STATUS_NO, "wrong answer for \"%s\": %s",
                text_excerpt(question->query.name, excerpt), wrong);
}

static enum status take_replies(struct window *window, struct text *input, uint64_t now_ns,
                                struct tally *tally, struct fault *fault)
{
    while (input->length > 0) {
        if (window->waiting == 0)
            return FAIL(fault, STATUS_NO, "wrong answer: more replies than requests");
        const struct flight *flight = &window->flights[window->oldest];
        struct reply reply = {.text = TEXT("")};
        struct text rest = *input;
        enum parse parse = window->plan->wire->take(&rest, &flight->question.query, &reply);
        if (parse == PARSE_SHORT && input->length < window->input_size)
            break;
        if (parse != PARSE_DONE)
            return unreadable(window, *input, fault);
        TRY(judge(window, &flight->question, &reply, fault));
        tally_add(tally, flight->sent_ns, now_ns);
        window->oldest = place_after(window, 1);
        window->waiting--;
        *input = rest;
    }
    return STATUS_OK;
}

enum status window_receive(struct window *window, size_t length, uint64_t now_ns,
                           struct tally *tally, struct fault *fault)
{
    struct text input = {window->input, window->input_length + length};
    if (!window->hello_heard)
        TRY(take_hello(window, &input, fault));
    if (window->hello_heard)
        TRY(take_replies(window, &input, now_ns, tally, fault));
    memmove(window->input, input.bytes, input.length);
    window->input_length = input.length;
    return STATUS_OK;
}
