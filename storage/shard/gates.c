#include "storage/shard/gates.h"

#include "core/memory.h"

#include <err.h>
#include <stdatomic.h>
#include <stdlib.h>

static void run_read(struct task *task)
{
    struct gate *gate = CONTAINER_OF(task, struct gate, task);
    struct gates *gates = gate->gates;
    struct reading *reading = gate->readings;
    struct fault fault;
    gate->status = db_get(gates->db, gates->shard, reading_key(reading), &reading->value,
                          &reading->value_length, &fault);
    if (gate->status != STATUS_OK && !atomic_exchange(&gates->failure_logged, true))
        warnx("shard %u: %s", gates->shard, fault.text);
}

static void finish_read(struct task *task)
{
    struct gates *gates = CONTAINER_OF(task, struct gate, task)->gates;
    gates->reads_under_way--;
    list_push(&gates->open, &task->link);
}

struct gate *gates_add(struct gates *gates, uint64_t hash)
{
    struct gate *gate = allocate(sizeof *gate);
    *gate = (struct gate){
        .hash.key = hash,
        .task = {.run = run_read, .finish = finish_read},
        .gates = gates,
        .parked = true,
    };
    index_add(&gates->index, &gate->hash);
    return gate;
}

void gate_wake(struct gate *gate)
{
    if (gate->parked)
        list_push_front(&gate->gates->open, &gate->task.link);
    gate->parked = false;
}

struct gate *gates_next(struct gates *gates)
{
    struct task *task = list_pop(&gates->open);
    return task == NULL ? NULL : CONTAINER_OF(task, struct gate, task);
}

void gates_remove(struct gate *gate)
{
    index_remove(&gate->gates->index, &gate->hash);
    gate_forget(gate);
    free(gate);
}

struct reading *reading_new(struct text key)
{
    struct reading *reading = allocate(sizeof *reading + key.length);
    *reading = (struct reading){.key_length = key.length};
    text_copy(reading->key, key);
    return reading;
}

void gate_read(struct gate *gate, struct reading *reading)
{
    struct gates *gates = gate->gates;
    reading->next = gate->readings;
    gate->readings = reading;
    gate->parked = false;
    gates->reads++;
    gates->reads_under_way++;
    gates->guest->host->offload(gates->guest->host, LANE_READ, &gate->task);
}

const struct reading *gate_reading(const struct gate *gate, struct text key)
{
    const struct reading *reading = gate->readings;
    while (reading != NULL && !text_equal(reading_key(reading), key))
        reading = reading->next;
    return reading;
}

void gate_forget(struct gate *gate)
{
    while (gate->readings != NULL) {
        struct reading *reading = gate->readings;
        gate->readings = reading->next;
        free(reading->value);
        free(reading);
    }
    gate->status = STATUS_OK;
    gate->void_readings = false;
}
