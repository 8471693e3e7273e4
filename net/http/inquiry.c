#include "net/http/inquiry.h"

#include <assert.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

// The steward writes its documents on a reactor, so a flood of visitors shares them for this long.
#define DOCUMENT_FRESH_US (200 * US_PER_MS)

// While it is out, all but `is_out` and `asked_us` belongs to whoever is answering.
struct question {
    struct task task;
    struct origin origin;
    struct inquiry *inquiry;
    bool is_out;
    uint64_t asked_us;
    struct request *request; // NULL in the store's
    json_t *document;
};

// The order of the questions. The shards' come after these.
enum {
    FOR_STORE = DOCUMENTS,
    FOR_SHARDS,
};

struct inquiry {
    struct crew *crew;
    struct scales *scales;
    int pipe[2]; // carries the number of each question that has been answered
    struct store_report store;
    unsigned count;
    struct question questions[];
};

// The last that the answering thread does with it. The pipe has room for every question at once.
static void hand_back(struct question *question)
{
    uint16_t number = (uint16_t)(question - question->inquiry->questions);
    ssize_t written = write(question->inquiry->pipe[1], &number, sizeof number);
    assert(written == sizeof number);
}

static void on_answer(struct origin *origin, struct request *request)
{
    (void)request;
    hand_back(CONTAINER_OF(origin, struct question, origin));
}

static void send_request(struct task *task)
{
    struct request *request = CONTAINER_OF(task, struct question, task)->request;
    task->home->send(task->home, request, request->shard);
}

static void weigh_store(struct task *task)
{
    struct inquiry *inquiry = CONTAINER_OF(task, struct question, task)->inquiry;
    task->result = inquiry->scales->weigh(inquiry->scales, &inquiry->store);
}

static void on_weighed(struct task *task)
{
    hand_back(CONTAINER_OF(task, struct question, task));
}

struct inquiry *inquiry_new(struct crew *crew, struct scales *scales)
{
    unsigned count = FOR_SHARDS + crew->node.charter->shard_count;
    struct inquiry *inquiry = allocate_zeroed(1, sizeof *inquiry + count * sizeof(struct question));
    if (pipe2(inquiry->pipe, O_CLOEXEC) != 0) {
        free(inquiry);
        return NULL;
    }
    inquiry->crew = crew;
    inquiry->scales = scales;
    inquiry->count = count;
    for (unsigned number = 0; number < count; number++) {
        struct question *question = &inquiry->questions[number];
        *question = (struct question){.origin = {on_answer}, .inquiry = inquiry};
        if (number != FOR_STORE)
            question->request = allocate(sizeof(struct request) + report_size(OP_STATUS));
    }
    return inquiry;
}

static void ask_guest(struct question *question, enum op op, unsigned shard)
{
    struct crew *crew = question->inquiry->crew;
    unsigned core = node_core_of(&crew->node, shard);
    *question->request = (struct request){.origin = &question->origin,
                                          .op = (uint8_t)op,
                                          .parts = 1,
                                          .core = (uint16_t)core,
                                          .shard = (uint16_t)shard};
    question->task = (struct task){.finish = send_request, .home = &crew->reactors[core]->host};
    reactor_post(&question->task);
}

static void ask_store(struct question *question)
{
    struct crew *crew = question->inquiry->crew;
    question->task =
        (struct task){.run = weigh_store, .finish = on_weighed, .home = &crew->reactors[0]->host};
    struct list tasks = {0};
    list_push(&tasks, &question->task.link);
    helpers_submit(&crew->helpers[LANE_READ], &tasks);
}

static void ask(struct inquiry *inquiry, unsigned number, uint64_t now_us)
{
    static const enum op ops[DOCUMENTS] = {OP_RANGES, OP_JOBS, OP_TOP};
    struct question *question = &inquiry->questions[number];
    if (question->is_out ||
        (question->document != NULL && now_us < question->asked_us + DOCUMENT_FRESH_US))
        return;
    json_decref(question->document);
    question->document = NULL;
    question->is_out = true;
    question->asked_us = now_us;
    if (number < DOCUMENTS)
        ask_guest(question, ops[number], node_steward(&inquiry->crew->node));
    else if (number == FOR_STORE)
        ask_store(question);
    else
        ask_guest(question, OP_STATUS, number - FOR_SHARDS);
}

// Takes in one answer. False if none came in that time, which is -1 for no limit.
static bool hear(struct inquiry *inquiry, int wait_ms)
{
    uint16_t number;
    if (poll(&(struct pollfd){inquiry->pipe[0], POLLIN, 0}, 1, wait_ms) != 1 ||
        read(inquiry->pipe[0], &number, sizeof number) != sizeof number)
        return false;
    struct question *question = &inquiry->questions[number];
    question->is_out = false;
    if (number < DOCUMENTS) {
        if (question->request->status == STATUS_OK)
            question->document = json_loads(question->request->document, 0, NULL);
        free(question->request->document);
    }
    return true;
}

// Patience runs from the asking, so only the first visitor waits for a shard that is stuck.
static void await(struct inquiry *inquiry, const struct question *question)
{
    uint64_t end_us = question->asked_us + INQUIRY_PATIENCE_US;
    for (uint64_t now_us; question->is_out && (now_us = instant_now().monotonic_us) < end_us;)
        (void)hear(inquiry, (int)((end_us - now_us) / US_PER_MS) + 1);
}

static bool is_wanted(unsigned number, enum depth depth)
{
    return number >= FOR_SHARDS || depth >= (number == DOCUMENT_TOP ? DEPTH_LOAD : DEPTH_NODE);
}

static void note_answer(const struct inquiry *inquiry, unsigned number, struct answers *answers)
{
    const struct question *question = &inquiry->questions[number];
    if (number < DOCUMENTS)
        answers->documents[number] = question->document;
    else if (number == FOR_STORE && question->task.result)
        answers->store = &inquiry->store;
    else if (number >= FOR_SHARDS && question->request->status == STATUS_OK)
        answers->shards[number - FOR_SHARDS] = request_report(question->request);
}

void inquiry_make(struct inquiry *inquiry, enum depth depth, struct answers *answers)
{
    while (hear(inquiry, 0)) // those that came too late
        continue;
    uint64_t now_us = instant_now().monotonic_us;
    for (unsigned number = 0; number < inquiry->count; number++)
        if (is_wanted(number, depth))
            ask(inquiry, number, now_us);
    for (unsigned number = 0; number < inquiry->count; number++)
        if (is_wanted(number, depth))
            await(inquiry, &inquiry->questions[number]);
    *answers = (struct answers){0};
    for (unsigned number = 0; number < inquiry->count; number++)
        if (is_wanted(number, depth) && !inquiry->questions[number].is_out)
            note_answer(inquiry, number, answers);
}

void inquiry_free(struct inquiry *inquiry)
{
    if (inquiry == NULL)
        return;
    for (unsigned number = 0; number < inquiry->count; number++) {
        struct question *question = &inquiry->questions[number];
        while (question->is_out)
            (void)hear(inquiry, -1);
        json_decref(question->document);
        free(question->request);
    }
    close(inquiry->pipe[0]);
    close(inquiry->pipe[1]);
    free(inquiry);
}
