// A real store of two shards in the scratch folder, and a host for shard 0 that does nothing by
// itself: the test says when time passes, and when and how each write and helper's job ends.
#pragma once

#include "core/report.h"
#include "storage/store.h"
#include "tests/unit/keys.h"
#include "tests/unit/scratch.h"

enum write_end {
    WRITE_DONE,
    // The shard is told of a failure, and on disk there is...
    WRITE_LOST,   // none of it
    WRITE_TORN,   // some of its sectors
    WRITE_LANDED, // all of it
};

struct rig {
    struct host host;
    struct store store;
    struct shard *shard;
    struct books_sizes sizes; // for the next start
    struct instant now;
    uint64_t wake_us;
    uint64_t random;

    struct task *write_task; // NULL unless a write is in flight
    struct journal_write write;
    size_t job_count;
    struct rig_job {
        struct task *task;
        bool has_run;
    } jobs[GATE_READS_MOST * 4];

    struct list outbox; // the shard's messages, which the test may answer

    struct list owned; // requests that are freed when the rig closes
    size_t owned_count;
    size_t unanswered;
    uint64_t highest_id; // in any answer
};

extern struct rig rig;

// Makes a store and starts it.
void rig_open(uint64_t seed);
void rig_close(void);

enum status rig_start(struct fault *fault);
// Ends the shard where it stands. Requests that are unanswered stay so.
void rig_crash(void);
// Crashes and starts again.
void rig_restart(void);
// Stops the shard as SIGTERM does.
void rig_stop(void);

// Puts the write in flight on disk, as far as `end` says, and does not tell the shard.
void rig_land_write(enum write_end end);

// The caller frees it. Its key is in shard 0, and every eighth name shares its hash with the next.
struct request *rig_request(enum op op, unsigned name, const char *owner);
// The request is `done` once it is answered. It is seen at the next turn.
struct request *rig_send(struct request *request);
// Makes and sends a request that lasts until the rig closes.
struct request *rig_post(enum op op, unsigned name, const char *owner);

// Takes the oldest message of that phase from the outbox, once there is one. Older ones are lost.
struct request *rig_await_message(enum phase phase);

// Each of these ends with a turn of the shard.
void rig_pass(uint64_t elapsed_us);
void rig_sleep(void); // until the time that the shard asked for
void rig_end_write(enum write_end end);
void rig_answer(struct request *message, enum status status);
void rig_step_job(void); // runs a job of its choice, or finishes one that has run
void rig_step(void);     // ends the write, or steps a job, or else sleeps
// Steps until all is answered and at rest.
void rig_settle(void);
// Settles, and lets a shard that has failed recover.
void rig_await_service(void);

// Posts one request and settles.
struct request *rig_ask(enum op op, unsigned name, const char *owner);
const struct shard_report *rig_report(enum op op);
// Claims fresh names from `*next` on, for the owner "filler", until `count` more spills are done.
void rig_spill(unsigned *next, unsigned count);
