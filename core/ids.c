#include "core/ids.h"

#include "core/text.h"

// A floor that is ahead of the clock gets a ceiling just above it. A whole ID_CEILING_LEAD_MS would
// push the IDs further from the true time with each quick restart.
enum {
    CEILING_STEP_MS = 16
};

static uint64_t mask(unsigned bits)
{
    return (UINT64_C(1) << bits) - 1;
}

enum status id_layout_parse_bits(struct id_layout *layout, const char *bits, struct fault *fault)
{
    uint64_t widths[3];
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        size_t length = strcspn(bits, ",");
        if (!text_to_number((struct text){bits, length}, &widths[i]) || widths[i] > 64 ||
            bits[length] != (i < 2 ? ',' : '\0'))
            return FAIL(fault, STATUS_ERR,
                        "ID bits are three numbers, for time, worker and sequence: 41,10,12");
        bits += length + 1;
    }
    if (widths[0] < 30 || widths[2] < 1 || widths[0] + widths[1] + widths[2] > 64)
        return FAIL(fault, STATUS_ERR,
                    "ID bits need at least 30 for time and 1 for sequence, and at most 64 in all");
    layout->time_bits = (unsigned)widths[0];
    layout->worker_bits = (unsigned)widths[1];
    layout->sequence_bits = (unsigned)widths[2];
    return STATUS_OK;
}

uint64_t id_layout_end_ms(const struct id_layout *layout)
{
    return layout->epoch_ms + mask(layout->time_bits) + 1;
}

struct id_parts id_decode(const struct id_layout *layout, uint64_t id)
{
    return (struct id_parts){
        .unix_ms = layout->epoch_ms + (id >> (layout->worker_bits + layout->sequence_bits)),
        .worker = (id >> layout->sequence_bits) & mask(layout->worker_bits),
        .sequence = id & mask(layout->sequence_bits),
    };
}

uint64_t id_last_tick(const struct id_layout *layout, uint64_t unix_ms)
{
    if (unix_ms <= layout->epoch_ms)
        return 0;
    return min_u64(unix_ms - layout->epoch_ms, mask(layout->time_bits)) << layout->sequence_bits |
           mask(layout->sequence_bits);
}

void id_worker_start(struct id_worker *worker, const struct id_layout *layout, uint64_t number,
                     uint64_t ceiling, uint64_t random_seed)
{
    *worker = (struct id_worker){
        .layout = *layout,
        .number = number,
        .floor = ceiling,
        .ceiling = ceiling,
        .random = random_seed,
    };
}

static void borrow(struct id_worker *worker, uint64_t now_ms, uint64_t borrowed_ms)
{
    worker->repaid_ms = max_u64(worker->repaid_ms, now_ms) + borrowed_ms;
}

bool id_worker_raise(struct id_worker *worker, uint64_t now_ms, uint64_t id)
{
    const struct id_layout *layout = &worker->layout;
    struct id_parts parts = id_decode(layout, id);
    uint64_t tick = (parts.unix_ms - layout->epoch_ms) << layout->sequence_bits;
    // Within one millisecond, the worker bits outrank the sequence.
    tick |= parts.worker == worker->number ? parts.sequence : mask(layout->sequence_bits);
    if (tick <= worker->floor)
        return true;
    if (parts.unix_ms > now_ms + ID_AFTER_LEAD_MS)
        return false;
    // The step counts as borrowed, or a chain of AFTERs between workers would outrun the clock.
    uint64_t from_ms = max_u64(now_ms, layout->epoch_ms + (worker->floor >> layout->sequence_bits));
    if (parts.unix_ms > from_ms)
        borrow(worker, now_ms, min_u64(parts.unix_ms - from_ms, ID_BORROW_NEXTID_MS / 2));
    worker->floor = tick;
    worker->ceiling = max_u64(worker->ceiling, tick);
    return true;
}

// The tick `lead_ms` after another, or the layout's last.
static uint64_t tick_after(const struct id_layout *layout, uint64_t tick, uint64_t lead_ms)
{
    uint64_t last = UINT64_MAX >> (64 - layout->time_bits - layout->sequence_bits);
    return tick + min_u64(lead_ms << layout->sequence_bits, last - tick);
}

static void keep_ceiling_ahead(struct id_worker *worker, uint64_t now_tick)
{
    const struct id_layout *layout = &worker->layout;
    if (worker->ceiling < tick_after(layout, now_tick, ID_CEILING_LEAD_MS / 2) ||
        worker->ceiling < tick_after(layout, worker->floor, CEILING_STEP_MS / 2))
        worker->ceiling = max_u64(tick_after(layout, now_tick, ID_CEILING_LEAD_MS),
                                  tick_after(layout, worker->floor, CEILING_STEP_MS));
}

void id_worker_follow(struct id_worker *worker, uint64_t floor)
{
    worker->floor = max_u64(worker->floor, floor | mask(worker->layout.sequence_bits));
    worker->ceiling = max_u64(worker->ceiling, worker->floor);
}

bool id_worker_issue(struct id_worker *worker, uint64_t now_ms, uint64_t count, uint64_t *first)
{
    const struct id_layout *layout = &worker->layout;
    unsigned shift = layout->sequence_bits;
    uint64_t elapsed_ms = now_ms - min_u64(layout->epoch_ms, now_ms);
    if (elapsed_ms > mask(layout->time_bits))
        return false;

    uint64_t now_tick = elapsed_ms << shift;
    uint64_t before = worker->floor;
    // A fresh millisecond starts anywhere, so that `id % n` spreads. Under load there is none.
    if (before < now_tick)
        before = now_tick | (random_next(&worker->random) & mask(shift));
    uint64_t last;
    if (__builtin_add_overflow(before, count, &last) || last >> shift > mask(layout->time_bits))
        return false;

    uint64_t borrowed_ms = (last >> shift) - (before >> shift);
    if (borrowed_ms > 0)
        borrow(worker, now_ms, borrowed_ms);
    worker->floor = last;
    keep_ceiling_ahead(worker, now_tick);

    uint64_t tick = before + 1;
    *first =
        ((tick >> shift) << layout->worker_bits | worker->number) << shift | (tick & mask(shift));
    return true;
}
