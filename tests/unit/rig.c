#include "tests/unit/rig.h"

#include <errno.h>
#include <unistd.h>

#define START_MS (ID_DEFAULT_EPOCH_MS + UINT64_C(1000000000))

enum {
    SECTOR = 512,
    // So that a test whose goal is never reached fails, and soon.
    SETTLE_STEPS_MOST = 1000000,
    RECOVERY_TRIES_MOST = 3,
    OWNED_MOST = 50000,
};

struct rig rig;

struct owned {
    struct link link;
    struct request *request;
};

static void start_write(struct host *host, int file, const void *bytes, size_t length,
                        uint64_t offset, struct task *task)
{
    require(rig.write_task == NULL); // recovery relies on it
    task->home = host;
    rig.write_task = task;
    rig.write = (struct journal_write){file, bytes, length, offset};
}

static void offload(struct host *host, __attribute__((unused)) enum lane lane, struct task *task)
{
    require(rig.job_count < COUNT_OF(rig.jobs));
    task->home = host;
    rig.jobs[rig.job_count++] = (struct rig_job){task, false};
}

static void answer(__attribute__((unused)) struct host *host, struct list *requests)
{
    for (struct request *request; (request = list_pop(requests)) != NULL;) {
        if (request->origin != NULL) {
            request->origin->answered(request->origin, request);
            continue;
        }
        require(!request->done);
        request->done = true;
        rig.unanswered--;
        if (request->status == STATUS_OK && (request->op == OP_CLAIM || request->op == OP_NEXTID))
            rig.highest_id = max_u64(rig.highest_id, request->id);
    }
}

static void send_message(__attribute__((unused)) struct host *host, struct request *message,
                         __attribute__((unused)) unsigned shard)
{
    list_push(&rig.outbox, &message->link);
}

enum status rig_start(struct fault *fault)
{
    enum status status = store_open(&rig.store, scratch.text, 2, fault);
    if (status == STATUS_OK)
        status =
            store_start(&rig.store, (struct store_sizes){rig.sizes, MIB, 4 * KIB}, START_MS, fault);
    if (status != STATUS_OK) {
        store_close(&rig.store);
        return status;
    }
    rig.shard = rig.store.shards[0];
    rig.shard->guest.host = &rig.host;
    rig_pass(0);
    return STATUS_OK;
}

void rig_open(uint64_t seed)
{
    rig = (struct rig){
        .host = {.write = start_write, .offload = offload, .answer = answer, .send = send_message},
        .sizes = {.table = BOOKS_TABLE_LEAST, .filter = 4 * KIB},
        .now = {START_MS * US_PER_MS, US_PER_S},
        .random = seed,
    };
    static struct charter wanted;
    wanted.ids = ID_DEFAULT_LAYOUT;
    wanted.last_worker = 1023;
    struct fault fault;
    assert_ok(store_init(scratch.text, &wanted, START_MS, &fault));
    assert_ok(rig_start(&fault));
}

void rig_crash(void)
{
    store_close(&rig.store);
    rig.shard = NULL;
    rig.write_task = NULL;
    rig.outbox = (struct list){0};
    rig.job_count = rig.unanswered = 0;
}

void rig_restart(void)
{
    struct fault fault;
    rig_crash();
    assert_ok(rig_start(&fault));
}

void rig_stop(void)
{
    rig.shard->guest.stopping = true;
    rig_settle();
    assert_true(rig.shard->guest.stopped);
    rig_crash();
}

void rig_close(void)
{
    if (rig.shard != NULL)
        rig_crash();
    for (struct owned *owned; (owned = list_pop(&rig.owned)) != NULL; free(owned))
        free(owned->request);
}

struct request *rig_request(enum op op, unsigned name, const char *owner)
{
    char key[KEY_MOST];
    return new_request(op, numbered_key(key, scatter(name + (name % 8 == 0)) >> 1, name), owner);
}

struct request *rig_send(struct request *request)
{
    list_push(&rig.shard->guest.inbox, &request->link);
    rig.unanswered++;
    return request;
}

void rig_pass(uint64_t elapsed_us)
{
    rig.now.wall_us += elapsed_us;
    rig.now.monotonic_us += elapsed_us;
    rig.wake_us = rig.shard->guest.turn(&rig.shard->guest, rig.now);
}

static void tear(const struct journal_write *write)
{
    const struct segment *segments = rig.shard->books.journal.segments;
    const char *path = segments[write->file == segments[1].file].path.text;
    for (size_t at = 0; at < write->length; at += SECTOR)
        if (!one_in(&rig.random, 4))
            overwrite(path, write->offset + at, (struct text){write->bytes + at, SECTOR});
}

void rig_land_write(enum write_end end)
{
    const struct journal_write *write = &rig.write;
    require(rig.write_task != NULL);
    if (end == WRITE_TORN)
        tear(write);
    else if (end != WRITE_LOST)
        assert_int_equal(pwrite(write->file, write->bytes, write->length, (off_t)write->offset),
                         write->length);
}

void rig_end_write(enum write_end end)
{
    rig_land_write(end);
    struct task *task = rig.write_task;
    rig.write_task = NULL;
    int failure = end == WRITE_TORN ? SECTOR : -EIO;
    task->result = end == WRITE_DONE ? (int)rig.write.length : failure;
    task->finish(task);
    rig_pass(10);
}

void rig_step_job(void)
{
    require(rig.job_count > 0);
    struct rig_job *job = &rig.jobs[random_below(&rig.random, rig.job_count)];
    struct task *task = job->task;
    if (job->has_run) {
        *job = rig.jobs[--rig.job_count];
        task->finish(task);
    } else {
        job->has_run = true;
        task->run(task);
    }
    rig_pass(1);
}

void rig_step(void)
{
    if (rig.write_task != NULL && (rig.job_count == 0 || one_in(&rig.random, 100)))
        rig_end_write(WRITE_DONE);
    else if (rig.job_count > 0)
        rig_step_job();
    else
        rig_sleep();
}

void rig_settle(void)
{
    rig_pass(0);
    for (int steps = 0; rig.write_task != NULL || rig.job_count > 0 || rig.unanswered > 0;) {
        require(++steps < SETTLE_STEPS_MOST);
        rig_step();
    }
}

void rig_sleep(void)
{
    require(rig.wake_us != NEVER);
    rig_pass(rig.wake_us - min_u64(rig.now.monotonic_us, rig.wake_us));
}

void rig_await_service(void)
{
    rig_settle();
    for (int tries = 0; rig.shard->state != SHARD_SERVING; tries++) {
        require(tries < RECOVERY_TRIES_MOST);
        rig_sleep();
        rig_settle();
    }
}

struct request *rig_post(enum op op, unsigned name, const char *owner)
{
    require(++rig.owned_count < OWNED_MOST);
    struct owned *owned = malloc(sizeof *owned);
    require(owned);
    owned->request = rig_send(rig_request(op, name, owner));
    list_push(&rig.owned, &owned->link);
    return owned->request;
}

struct request *rig_ask(enum op op, unsigned name, const char *owner)
{
    struct request *request = rig_post(op, name, owner);
    rig_settle();
    return request;
}

const struct shard_report *rig_report(enum op op)
{
    return request_report(rig_ask(op, 0, ""));
}

struct request *rig_await_message(enum phase phase)
{
    for (int steps = 0;; steps++) {
        require(steps < SETTLE_STEPS_MOST);
        for (struct request *message; (message = list_pop(&rig.outbox)) != NULL;)
            if (message->phase == phase)
                return message;
        rig_step();
    }
}

void rig_answer(struct request *message, enum status status)
{
    message->status = status;
    message->origin->answered(message->origin, message);
    rig_pass(1);
}

void rig_spill(unsigned *next, unsigned count)
{
    for (uint64_t goal = rig.shard->spills + count; rig.shard->spills < goal;)
        assert_int_equal(rig_ask(OP_CLAIM, (*next)++, "filler")->status, STATUS_OK);
}
