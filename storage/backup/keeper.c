#include "storage/backup/keeper.h"

#include "core/memory.h"
#include "core/utf8.h"
#include "storage/backup/rewrite.h"
#include "storage/backup/stage.h"

#include <err.h>
#include <libgen.h>
#include <stdlib.h>

#define QUIET_PAUSE_US (200 * US_PER_MS)

enum {
    QUIET_TRIES = 5
};

enum keeper_step {
    KEEPER_IDLE,
    KEEPER_OPEN,
    KEEPER_PAUSE,
    KEEPER_QUIET,
    KEEPER_CUT,
    KEEPER_STAGE,
    KEEPER_SHIP,
    KEEPER_WIPE,
    KEEPER_REWRITE,
    KEEPER_TIDY,
};

struct keeper {
    struct deputy deputy;
    struct store *store;
    struct director *director;
    struct job *job;
    enum keeper_step step;
    uint64_t round; // that the step waits for
    uint64_t quiets;
    unsigned tries;
    uint64_t pause_until_us;

    // While the deputy is busy, the helper has these.
    struct task task;
    enum status status;
    struct fault fault;
    struct throttle throttle;
    struct shelf shelf;
    uint64_t cut_ms;
    uint64_t cuts[LIMIT_CORES];
};

static bool lies_in(const char *path, const char *folder)
{
    struct path parent = path_of("%s", path);
    struct path inner, outer;
    if (realpath(folder, outer.text) == NULL ||
        (realpath(path, inner.text) == NULL && realpath(dirname(parent.text), inner.text) == NULL))
        return false;
    size_t length = strlen(outer.text);
    return strncmp(inner.text, outer.text, length) == 0 &&
           (inner.text[length] == '\0' || inner.text[length] == '/');
}

static enum status open_shelf(struct keeper *keeper, struct fault *fault)
{
    const struct store *store = keeper->store;
    const char *folder = keeper->job->folder;
    if (lies_in(folder, store->folder))
        return FAIL(fault, STATUS_ERR, "%s is in the store; choose a folder outside it", folder);
    TRY(stage_remove(store, fault));
    return shelf_open(&keeper->shelf, folder, store->identity.charter.store_id, &keeper->throttle,
                      fault);
}

static enum status tidy(struct keeper *keeper)
{
    struct fault fault;
    shelf_close(&keeper->shelf);
    if (stage_remove(keeper->store, &fault) != STATUS_OK)
        warnx("%s", fault.text);
    return keeper->status;
}

static enum status work(struct keeper *keeper, struct fault *fault)
{
    switch (keeper->step) {
    case KEEPER_OPEN:
        return open_shelf(keeper, fault);
    case KEEPER_STAGE:
        return stage_fill(keeper->store, keeper->cuts, fault);
    case KEEPER_SHIP:
        keeper->shelf.manifest.created_ms = keeper->cut_ms;
        return stage_ship(keeper->store, &keeper->shelf, fault);
    case KEEPER_REWRITE:
        TRY(stage_remove(keeper->store, fault));
        return rewrite_archives(keeper->store, &keeper->throttle, fault);
    default:
        return tidy(keeper);
    }
}

static void run(struct task *task)
{
    struct keeper *keeper = CONTAINER_OF(task, struct keeper, task);
    keeper->status = work(keeper, &keeper->fault);
}

static void finish(struct task *task)
{
    CONTAINER_OF(task, struct keeper, task)->deputy.busy = false;
}

// Tells the shards at once what the step needs of them.
static void enter(struct keeper *keeper, enum keeper_step step)
{
    struct duties *duties = &keeper->director->duties;
    keeper->step = step;
    duties->quiet = step == KEEPER_QUIET || step == KEEPER_CUT ? keeper->quiets : 0;
    duties->pinned = step == KEEPER_CUT || step == KEEPER_STAGE;
    duties->purge += step == KEEPER_WIPE;
    keeper->round = director_want_round(keeper->director);
}

static void offload(struct keeper *keeper, enum keeper_step step)
{
    struct host *host = keeper->store->steward.guest.host;
    enter(keeper, step);
    keeper->deputy.busy = true;
    keeper->task = (struct task){.run = run, .finish = finish};
    host->offload(host, LANE_JOB, &keeper->task);
}

static void give_up(struct keeper *keeper, const char *why)
{
    keeper->status = FAIL(&keeper->fault, STATUS_UNAVAILABLE, "%s", why);
    offload(keeper, KEEPER_TIDY);
}

// A path may be any bytes, and JSON takes only UTF-8.
static void keep_to_utf8(char *string)
{
    struct text text = text_of(string);
    for (int32_t at = 0, start = 0; at < (int32_t)text.length; start = at)
        if (utf8_next(text, &at) < 0)
            memset(string + start, '?', (size_t)(at - start));
}

static void end_job(struct keeper *keeper)
{
    struct job *job = keeper->job;
    keeper->step = KEEPER_IDLE;
    job->state = keeper->status == STATUS_OK ? JOB_DONE : JOB_FAILED;
    if (job->state == JOB_FAILED) {
        job->fault = keeper->fault;
        keep_to_utf8(job->fault.text);
        job->message = job->fault.text;
        warnx("the %s failed: %s", job->kind == JOB_PURGE ? "purge" : "backup", job->message);
    } else if (job->kind == JOB_BACKUP) {
        job->backup = keeper->shelf.report;
        warnx("backup %ju is in %s", (uintmax_t)job->backup.id, job->folder);
    } else {
        warnx("the store has been purged");
    }
}

// The shards' reports, taken together.
struct standpoint {
    bool all_quiet;
    bool all_purged;
    bool any_sagas;
    bool any_failing;
};

static struct standpoint sum_reports(struct keeper *keeper)
{
    const struct director *director = keeper->director;
    struct standpoint sum = {.all_quiet = true, .all_purged = true};
    for (unsigned shard = 0; shard < director->charter->shard_count; shard++) {
        const struct upkeep_report *report = &round_survey(&director->latest, shard)->upkeep;
        sum.all_quiet &= report->quiet;
        sum.all_purged &= report->purge == director->duties.purge;
        sum.any_sagas |= report->sagas > 0;
        sum.any_failing |= report->failing;
        keeper->cuts[shard] = report->sequence;
    }
    return sum;
}

// The cut takes a round of its own: only once every shard has been seen without a saga, and has
// started none since, is each saga wholly before it or wholly after (P6).
static void hear_round(struct keeper *keeper, struct instant now)
{
    struct standpoint sum = sum_reports(keeper);
    if (keeper->step == KEEPER_WIPE) {
        if (sum.all_purged)
            offload(keeper, KEEPER_REWRITE);
        else if (sum.any_failing)
            give_up(keeper, "the store cannot be written; the daemon's log names the cause");
    } else if (!sum.all_quiet && ++keeper->tries == QUIET_TRIES) {
        give_up(keeper, "requests for several names were too slow to end; try again");
    } else if (!sum.all_quiet) {
        keeper->pause_until_us = now.monotonic_us + QUIET_PAUSE_US;
        enter(keeper, KEEPER_PAUSE);
    } else if (keeper->step == KEEPER_QUIET) {
        enter(keeper, sum.any_sagas ? KEEPER_QUIET : KEEPER_CUT);
    } else {
        keeper->cut_ms = now.wall_us / US_PER_MS;
        offload(keeper, KEEPER_STAGE);
    }
}

static void begin_job(struct keeper *keeper)
{
    keeper->job = director_deputed_job(keeper->director);
    keeper->tries = 0;
    if (keeper->job != NULL && keeper->job->kind == JOB_BACKUP)
        offload(keeper, KEEPER_OPEN);
    else if (keeper->job != NULL)
        enter(keeper, KEEPER_WIPE);
}

static void go_on(struct keeper *keeper, struct instant now)
{
    const struct director *director = keeper->director;
    switch (keeper->step) {
    case KEEPER_IDLE:
        begin_job(keeper);
        break;
    case KEEPER_OPEN:
    case KEEPER_PAUSE:
        if (keeper->status != STATUS_OK) {
            offload(keeper, KEEPER_TIDY);
        } else if (now.monotonic_us >= keeper->pause_until_us) {
            keeper->quiets++;
            enter(keeper, KEEPER_QUIET);
        }
        break;
    case KEEPER_STAGE:
        offload(keeper, keeper->status == STATUS_OK ? KEEPER_SHIP : KEEPER_TIDY);
        break;
    case KEEPER_SHIP:
        offload(keeper, KEEPER_TIDY);
        break;
    case KEEPER_REWRITE:
    case KEEPER_TIDY:
        end_job(keeper);
        break;
    default:
        if (director->latest.number < keeper->round)
            break;
        if (round_is_partial(&director->latest, director->charter->shard_count))
            give_up(keeper, "a shard is out of service; STATUS names the cause");
        else
            hear_round(keeper, now);
    }
}

// While there is a job, the director's surveys bring a turn every few milliseconds.
static void turn(struct deputy *deputy, struct instant now)
{
    struct keeper *keeper = CONTAINER_OF(deputy, struct keeper, deputy);
    if (!keeper->store->steward.guest.stopping) {
        if (!deputy->busy)
            go_on(keeper, now);
    } else if (!atomic_exchange(&keeper->throttle.stopping, true) &&
               keeper->step == KEEPER_REWRITE) {
        db_interrupt(keeper->store->db);
    }
}

enum status keeper_new(struct store *store, struct deputy **deputy, struct fault *fault)
{
    TRY(stage_remove(store, fault));
    struct keeper *keeper = allocate_zeroed(1, sizeof *keeper);
    keeper->deputy.turn = turn;
    keeper->store = store;
    keeper->director = &store->steward.director;
    keeper->shelf.lock = -1;
    *deputy = &keeper->deputy;
    return STATUS_OK;
}

void keeper_free(struct deputy *deputy)
{
    struct keeper *keeper = CONTAINER_OF(deputy, struct keeper, deputy);
    (void)tidy(keeper);
    free(keeper);
}
