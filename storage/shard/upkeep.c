#include "storage/shard/upkeep.h"

#define POLL_US US_PER_MS
// Then the backup gives way to the deals that wait (P8).
#define QUIET_MOST_US (500 * US_PER_MS)

static void flush(struct upkeep *upkeep)
{
    struct desk *desk = upkeep->desk;
    struct books *books = desk->books;
    if (books->flush == ERRAND_DONE) {
        books->flush = ERRAND_NONE;
        upkeep->done.flush = upkeep->flushing;
    }
    bool wipe_waits = books->unwiped != 0 && books->spare == SPARE_READY;
    if (books->flush != ERRAND_NONE || (upkeep->done.flush == upkeep->wanted.flush && !wipe_waits))
        return;
    books->flush = ERRAND_WANTED;
    upkeep->flushing = upkeep->wanted.flush;
    upkeep->flushing_ms = desk->ledger.now_ms;
    handover_store(&desk->handover, &desk->handover.arrival.side); // the spill needs a batch
}

// What an aborted move has left on its target must be deleted first.
static bool has_stray_copy(const struct handover *handover)
{
    uint64_t state = handover->arrival.side.state;
    return state == ARRIVAL_CLEARING || state == ARRIVAL_RECEIVING || state == ARRIVAL_DISCARDING;
}

static void purge(struct upkeep *upkeep)
{
    struct books *books = upkeep->desk->books;
    if (books_is_purging(books) || has_stray_copy(&upkeep->desk->handover))
        return;
    upkeep->done.purge = upkeep->purging;
    if (upkeep->wanted.purge != upkeep->purging) {
        upkeep->purging = upkeep->wanted.purge;
        books_start_purge(books);
    }
}

uint64_t upkeep_turn(struct upkeep *upkeep, bool chores_fail)
{
    struct desk *desk = upkeep->desk;
    upkeep->failing = chores_fail;
    purge(upkeep);
    flush(upkeep);
    if (desk->quiet && desk->handover.now_us >= upkeep->quiet_until_us)
        desk_end_quiet(desk);
    if (desk->books->flush != ERRAND_NONE)
        return desk->handover.now_us + POLL_US;
    return desk->quiet ? upkeep->quiet_until_us : NEVER;
}

void upkeep_answer(struct upkeep *upkeep, struct survey *survey)
{
    struct desk *desk = upkeep->desk;
    if (survey->duties.quiet == 0) {
        desk_end_quiet(desk);
    } else if (survey->duties.quiet != upkeep->wanted.quiet) {
        desk->quiet = true;
        upkeep->quiet_until_us = desk->handover.now_us + QUIET_MOST_US;
    }
    upkeep->wanted = survey->duties;
    desk->books->pinned = survey->duties.pinned;

    survey->upkeep = (struct upkeep_report){
        .flush = upkeep->done.flush,
        .flush_ms = upkeep->flushing_ms,
        .purge = upkeep->done.purge,
        .sagas = desk->sagas.index.count,
        .sequence = desk->books->written.sequence,
        .quiet = desk->quiet,
        .failing = upkeep->failing,
    };
}
