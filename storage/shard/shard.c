#include "storage/shard/shard.h"

#include "core/hash.h"
#include "core/memory.h"

#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

// After this much idleness the last batch gets a successor, so that damage to it can be told from a
// torn write.
#define SUCCESSOR_US (50 * US_PER_MS)
// An idle shard still notes the time, or its idleness would later pass for downtime.
#define HEARTBEAT_US (3600 * US_PER_S)
// Changes that nobody waits for, such as the sweep's, go along with others if there are any.
#define UNHURRIED_US (20 * US_PER_MS)
#define STALL_LIMIT_US (5 * US_PER_S)
#define STREAM_STALL_LIMIT_US (4 * US_PER_S) // the move gives way before changes are refused
#define GIVE_WAY_US 100
#define RETRY_US US_PER_S
#define COMPACTION_POLL_US (20 * US_PER_MS)

static const char out_of_service[] =
    "the shard is out of service; the daemon's log and STATUS name the cause";

static void take_out_of_service(struct shard *shard, enum status status, const struct fault *fault)
{
    shard->state = status == STATUS_DAMAGED ? SHARD_DAMAGED : SHARD_FAILED;
    shard->problem = *fault;
    desk_suspend(&shard->desk, out_of_service);
    stream_close(&shard->port.stream);
    shard->guest.out_of_service = true;
    shard->next_chore_us = shard->now.monotonic_us + RETRY_US;

    list_append(&shard->writing, &shard->desk.pending);
    for (struct link *link = shard->writing.first; link != NULL; link = link->next)
        request_fail(CONTAINER_OF(link, struct request, link), STATUS_UNAVAILABLE, out_of_service);
    list_append(&shard->desk.answered, &shard->writing);
}

static void put_in_service(struct shard *shard)
{
    const struct charter *charter = shard->charter;
    const struct progress *progress = &shard->books.written;
    struct ledger *ledger = &shard->desk.ledger;
    ledger->endings = progress->endings;
    id_worker_start(
        &ledger->ids, &charter->ids, charter->first_worker + shard->number,
        max_u64(progress->id_ceiling, id_last_tick(&charter->ids, charter->id_floor_ms)),
        charter->store_id + progress->sequence + shard->number);
    shard->desk.durable_ceiling = progress->id_ceiling;
    shard->desk.durable_clock_ms = shard->desk.needed_clock_ms = progress->clock_ms;
    shard->resuming = true;
    shard->guest.out_of_service = false;
    shard->state = SHARD_SERVING;
    shard->successor_due = true;
}

static void finish_write(struct task *task)
{
    struct shard *shard = CONTAINER_OF(task, struct shard, write);
    struct books *books = &shard->books;
    bool whole = (size_t)task->result == shard->write_length;
    shard->write_length = 0;
    if (whole) {
        books->durable_end = books->written_end;
        shard->desk.durable_ceiling = books->written.id_ceiling;
        shard->desk.durable_clock_ms = books->written.clock_ms;
        list_append(&shard->desk.answered, &shard->writing);
        return;
    }
    shard->journal_use.failures++;
    struct fault fault;
    errno = task->result < 0 ? -task->result : EIO;
    fault_describe(&fault, "cannot write %s: %m; check the disk",
                   books->journal.segments[books->journal.current].path.text);
    warnx("shard %u is out of service: %s", shard->number, fault.text);
    take_out_of_service(shard, STATUS_IO, &fault);
}

static void start_write(struct shard *shard)
{
    struct ledger *ledger = &shard->desk.ledger;
    territory_store_dirty(ledger);
    struct progress progress = {shard->books.written.sequence + 1, ledger->ids.ceiling,
                                ledger->now_ms, territory_tally(&ledger->territory),
                                ledger->endings};
    struct journal_write write = books_append(&shard->books, &progress);
    shard->write_length = write.length;
    shard->journal_use.writes++;
    shard->journal_use.bytes += write.length;
    shard->writing = list_take(&shard->desk.pending);
    shard->last_write_us = shard->now.monotonic_us;
    shard->guest.host->write(shard->guest.host, write.file, write.bytes, write.length, write.offset,
                             &shard->write);
}

// When to write a batch although nobody is waiting for one.
static uint64_t batch_due_us(const struct shard *shard)
{
    bool has_changes = books_unwritten(&shard->books) > 0;
    if (!has_changes && !shard->successor_due)
        return shard->last_write_us + HEARTBEAT_US;
    if (shard->guest.stopping)
        return 0;
    return shard->last_write_us + (has_changes ? UNHURRIED_US : SUCCESSOR_US);
}

static bool wants_batch(const struct shard *shard)
{
    const struct books *books = &shard->books;
    const struct desk *desk = &shard->desk;
    if (desk->ledger.ids.ceiling > books->written.id_ceiling ||
        desk->needed_clock_ms > books->written.clock_ms)
        return true;
    return books_unwritten(books) > 0 && (desk->pending.first != NULL || !desk_has_room(desk) ||
                                          shard->now.monotonic_us >= batch_due_us(shard));
}

// Only one write is ever in flight: recovery relies on it.
static void commit(struct shard *shard)
{
    struct books *books = &shard->books;
    struct desk *desk = &shard->desk;
    if (shard->write_length > 0)
        return;
    if (wants_batch(shard)) {
        shard->successor_due = true;
        start_write(shard);
        return;
    }
    list_append(&desk->answered, &desk->pending); // what they saw has become durable
    if (shard->now.monotonic_us >= batch_due_us(shard)) {
        // A segment's last block is kept for a successor, so a full one ends with one.
        shard->successor_due = false;
        shard->last_write_us = shard->now.monotonic_us;
        if (!journal_is_full(&books->journal))
            start_write(shard);
    }
}

static void run_chore(struct task *task)
{
    struct shard *shard = CONTAINER_OF(task, struct shard, chore_task);
    shard->chore_status = books_run_chore(&shard->books, shard->chore, &shard->chore_fault);
}

static void finish_chore(struct task *task)
{
    struct shard *shard = CONTAINER_OF(task, struct shard, chore_task);
    enum chore chore = shard->chore;
    enum status status = shard->chore_status;
    shard->chore = CHORE_NONE;
    books_end_chore(&shard->books, chore, status);
    if (status != STATUS_OK)
        shard->failed_chore = chore;
    if (status == STATUS_TRYAGAIN) {
        shard->next_chore_us = shard->now.monotonic_us + COMPACTION_POLL_US;
        return;
    }
    if (status != STATUS_OK && !shard->chore_failing)
        warnx("shard %u: %s", shard->number, shard->chore_fault.text);
    else if (status == STATUS_OK && (shard->chore_failing || chore == CHORE_RECOVER))
        warnx("shard %u is working again", shard->number);
    shard->chore_failing = status != STATUS_OK && chore != CHORE_LOAD_FILTER;
    if (shard->chore_failing)
        shard->next_chore_us = shard->now.monotonic_us + RETRY_US;

    if (chore == CHORE_RECOVER && status == STATUS_OK)
        put_in_service(shard);
    else if (chore == CHORE_RECOVER)
        take_out_of_service(shard, status, &shard->chore_fault);
    shard->spills += chore == CHORE_SPILL && status == STATUS_OK;
}

// Returns when to try again.
static uint64_t start_chore(struct shard *shard)
{
    if (shard->chore != CHORE_NONE || shard->state == SHARD_DAMAGED || shard->guest.stopping)
        return NEVER;
    enum chore chore =
        shard->state == SHARD_FAILED ? CHORE_RECOVER : books_next_chore(&shard->books);
    if (chore == CHORE_NONE)
        return NEVER;
    // A deadline that cannot be read must not hold up a spill.
    bool waits = chore == CHORE_READ_DEADLINES || shard->failed_chore != CHORE_READ_DEADLINES;
    if (waits && shard->now.monotonic_us < shard->next_chore_us)
        return shard->next_chore_us;
    shard->chore = chore;
    if (chore == CHORE_SPILL) {
        shard->fill_at_chore_start = books_fill(&shard->books);
        shard->books.archive.sorter.pace.share_done = 0;
    }
    // Until the filter is loaded every fresh name costs a read, so that must not give way to them.
    shard->guest.host->offload(
        shard->guest.host, chore == CHORE_LOAD_FILTER ? LANE_READ : LANE_CHORE, &shard->chore_task);
    return NEVER;
}

static void watch_clock(struct shard *shard)
{
    struct clock *clock = &shard->clock;
    if (shard->clock_started)
        clock_advance(clock, shard->now);
    else
        clock_start(clock, shard->books.written.clock_ms, shard->now);
    shard->clock_started = true;
    shard->desk.ledger.now_ms = clock_ms(clock);
    shard->desk.ledger.monotonic_ms = shard->now.monotonic_us / US_PER_MS;

    if (clock->leap_us > 0 && !shard->leap_logged)
        warnx("shard %u: the wall clock has leapt %" PRIu64 " s ahead, and is not followed%s; if "
              "it is right, run `dibs clock accept`",
              shard->number, clock->leap_us / US_PER_S,
              clock->leap_us > CLOCK_OPERATOR_US ? "" : " until that has lasted ten minutes");
    shard->leap_logged = clock->leap_us > 0;
}

static void answer_for_shard(struct shard *shard, struct request *request)
{
    struct desk *desk = &shard->desk;
    struct shard_report *report = request_report(request);
    memset(report, 0, report_size(request->op));
    *report = (struct shard_report){
        .serving = shard->state == SHARD_SERVING,
        .worker = shard->charter->first_worker + shard->number,
        .spills = shard->spills,
        .cold_reads = desk->gates.reads,
        .chore_failing = shard->chore_failing,
        .closed = closure_is_in_force(&desk->map->closed),
        .meter = territory_meter(&desk->ledger.territory),
        .journal = shard->journal_use,
        .problem = shard->problem,
    };
    if (!report->serving) {
        list_push(&desk->answered, &request->link);
        return;
    }
    if (request->op == OP_ACCEPTCLOCK && shard->clock.leap_us > 0) {
        warnx("shard %u: the operator has accepted the wall clock", shard->number);
        clock_accept(&shard->clock);
        desk->ledger.now_ms = clock_ms(&shard->clock);
        if (desk_has_room(desk))
            desk->needed_clock_ms = desk->ledger.now_ms;
    }
    report->filter_ready = atomic_load(&shard->books.archive.filter.ready);
    report->filter_rebuilds = atomic_load(&shard->books.archive.filter_rebuilds);
    report->tally = territory_tally(&desk->ledger.territory);
    report->departure = desk->handover.departure.side;
    report->arrival = desk->handover.arrival.side;
    report->endings = desk->ledger.endings;
    report->oldest_unswept_ms =
        desk->ledger.now_ms - min_u64(sweep_oldest_ms(&shard->books.sweep), desk->ledger.now_ms);
    report->sagas = desk->sagas.index.count;
    report->holds = desk->holds.index.count;
    if (request->op == OP_TOPCLIENTS)
        clients_report(&desk->ledger.clients, report->clients);
    report->clock_ms = desk->ledger.now_ms;
    report->held_leap_ms = shard->clock.leap_us / US_PER_MS;
    report->clock_steps_back = shard->clock.steps_back;
    list_push(&desk->pending, &request->link);
}

static void work(struct shard *shard)
{
    struct request *request;
    while ((request = desk_work(&shard->desk, &shard->guest.inbox)) != NULL)
        answer_for_shard(shard, request);
}

static bool has_backlog(const struct shard *shard)
{
    const struct desk *desk = &shard->desk;
    return shard->guest.inbox.first != NULL || desk->gates.open.first != NULL ||
           desk->wanting_ids.first != NULL || desk->courier.returned.first != NULL ||
           shard->guest.urgent.first != NULL;
}

static bool cannot_spill(const struct shard *shard)
{
    return shard->chore_failing && shard->failed_chore != CHORE_READ_DEADLINES;
}

// With every change durable and still no room, the table or the segment is full.
static void make_room(struct shard *shard, bool giving_way)
{
    struct desk *desk = &shard->desk;
    bool settled = shard->write_length == 0 && books_unwritten(&shard->books) == 0;
    bool full = settled && !desk_has_room(desk);
    if ((full || (settled && desk->cache_is_full)) && shard->books.spare == SPARE_READY) {
        books_rotate(&shard->books);
        port_note_freeze(&shard->port);
        full = desk->cache_is_full = false;
    }
    if (!full && !giving_way)
        shard->stalled_since_us = 0;
    else if (shard->stalled_since_us == 0)
        shard->stalled_since_us = shard->now.monotonic_us;

    if (shard->books.keeps_frozen && shard->stalled_since_us != 0 &&
        shard->now.monotonic_us - shard->stalled_since_us >= STREAM_STALL_LIMIT_US)
        stream_fail(&shard->port.stream);
    desk->crowded = NULL;
    if (full && cannot_spill(shard))
        desk->crowded = "the store cannot be written; the daemon's log names the cause";
    else if (shard->stalled_since_us != 0 &&
             shard->now.monotonic_us - shard->stalled_since_us >= STALL_LIMIT_US)
        desk->crowded = "the disk has fallen behind the changes";
}

// A spill should end with a quarter of the next table to spare, for the ingestion. So should a
// stream's reading of the frozen table.
static bool outruns_spill(struct shard *shard)
{
    unsigned done = stream_pace(&shard->port.stream);
    if (shard->chore == CHORE_SPILL)
        done = (unsigned)min_u64(done, atomic_load(&shard->books.archive.sorter.pace.share_done));
    unsigned start = shard->fill_at_chore_start;
    unsigned allowed =
        start + (PACE_WHOLE - start) * (2 * PACE_WHOLE + 4 * done) / (8 * PACE_WHOLE);
    return done < PACE_WHOLE && books_fill(&shard->books) > allowed;
}

// It waits for the first turn, since it needs the time.
static void resume(struct shard *shard)
{
    uint64_t unique[] = {shard->now.wall_us, shard->now.monotonic_us, shard->books.written.sequence,
                         shard->number};
    desk_resume(&shard->desk, hash_bytes(unique, sizeof unique, shard->charter->seed));
    shard->resuming = false;
}

// Other shards come first, or a busy one would never have room for them.
static uint64_t attend(struct shard *shard, bool giving_way)
{
    port_work(&shard->port, !giving_way);
    uint64_t due_us = port_turn(&shard->port, cannot_spill(shard));
    if (!giving_way)
        work(shard);
    return due_us;
}

static uint64_t serve(struct shard *shard)
{
    uint64_t now_us = shard->now.monotonic_us;
    watch_clock(shard);
    if (shard->resuming)
        resume(shard);
    bool giving_way = outruns_spill(shard);
    make_room(shard, giving_way);
    giving_way &= shard->desk.crowded == NULL; // then changes are turned away, and reads go on
    uint64_t due_us = attend(shard, giving_way);
    commit(shard);
    if (shard->write_length > 0)
        due_us = attend(shard, giving_way); // the next batch has room now
    // After the write has been started, so that nobody waits for this.
    uint64_t pause_us =
        giving_way ? GIVE_WAY_US : desk_tidy(&shard->desk, now_us, shard->clock.now_us);
    if (shard->write_length > 0)
        return shard->desk.held.first != NULL ? due_us : NEVER;
    // What is left waits for the spill, for room, or for the clock.
    if (has_backlog(shard))
        pause_us = min_u64(pause_us, US_PER_MS);
    return min_u64(min_u64(due_us, batch_due_us(shard)),
                   pause_us == NEVER ? NEVER : now_us + pause_us);
}

static uint64_t turn(struct guest *guest, struct instant now)
{
    struct shard *shard = CONTAINER_OF(guest, struct shard, guest);
    if (shard->was_writing)
        shard->journal_use.busy_us += now.monotonic_us - shard->now.monotonic_us;
    shard->now = now;
    shard->desk.map = shard->charter->map;
    shard->desk.ledger.closed = &shard->desk.map->closed;
    shard->desk.handover.now_us = now.monotonic_us;
    uint64_t wake_us = NEVER;
    if (shard->state == SHARD_SERVING) {
        wake_us = serve(shard);
    } else {
        port_work(&shard->port, true);
        work(shard);
    }
    wake_us = min_u64(wake_us, start_chore(shard));
    shard->was_writing = shard->write_length > 0;
    port_meter(&shard->port, &shard->desk.answered);
    guest->host->answer(guest->host, &shard->desk.answered);
    guest->stopped = guest->stopping && shard->write_length == 0 && shard->chore == CHORE_NONE &&
                     shard->desk.gates.reads_under_way == 0 && !port_has_helper(&shard->port) &&
                     !has_backlog(shard);
    return wake_us;
}

struct shard *shard_new(const char *journal_folder, struct db *db, const struct charter *charter,
                        unsigned number, struct books_sizes sizes, struct limiter *limiter)
{
    struct shard *shard = allocate_zeroed(1, sizeof *shard);
    shard->guest.turn = turn;
    shard->charter = charter;
    shard->number = number;
    shard->write.finish = finish_write;
    shard->chore_task = (struct task){.run = run_chore, .finish = finish_chore};
    books_open(&shard->books, journal_folder, db, charter, number, sizes);
    desk_open(&shard->desk, &shard->guest, &shard->books, charter, limiter);
    port_open(&shard->port, &shard->desk, &shard->clock);
    return shard;
}

void shard_free(struct shard *shard)
{
    port_close(&shard->port);
    desk_close(&shard->desk);
    books_close(&shard->books);
    free(shard);
}

enum status shard_recover(struct shard *shard)
{
    struct fault fault;
    enum status status = books_run_chore(&shard->books, CHORE_RECOVER, &fault);
    books_end_chore(&shard->books, CHORE_RECOVER, status);
    if (status == STATUS_OK)
        put_in_service(shard);
    else
        take_out_of_service(shard, status, &fault);
    return status;
}
