#include "storage/shard/census.h"

#include "core/memory.h"

#include <err.h>
#include <stdlib.h>

#define RETRY_US (10 * US_PER_S)
#define GENTLE_PAUSE_US (40 * US_PER_MS)
#define POLL_US US_PER_MS

enum {
    SWEEP_GRACE_MS = 60000,
    PIECE_RECORDS = 65536,
    GENTLE_PIECE_RECORDS = 2048,
};

static const struct territory *territory_of(const struct census *census)
{
    return &census->handover->ledger->territory;
}

// While a piece is being read, the helper has all of the census but its wishes.

static void suspect(struct census *census, struct text key, uint64_t id)
{
    struct census_piece *piece = &census->piece;
    if (piece->suspect_count == SUSPECTS_MOST)
        return;
    struct suspect *suspect = &piece->suspects[piece->suspect_count++];
    suspect->id = id;
    suspect->key_length = min_u64(key.length, sizeof suspect->key);
    memcpy(suspect->key, key.bytes, suspect->key_length);
}

static bool is_copy(const struct census *census, uint64_t hash)
{
    for (size_t i = 0; i < census->copy_count; i++)
        if (interval_has(census->copies[i], hash))
            return true;
    return false;
}

static void examine(struct census *census, struct text key, struct text value)
{
    bool is_holder = key.bytes[KEY_FACET_AT] == FACET_HOLDER;
    uint64_t hash = key_hash(key);
    struct record record = RECORD_FREE;
    bool is_sound = !is_holder || record_decode(value, &record);
    if (!census->stretches[census->stretch_at].owned) {
        if (is_holder && !is_copy(census, hash)) {
            census->audit.misplaced++;
            suspect(census, key, record.state == NAME_COOLING ? 0 : record.id);
        }
        return;
    }
    if (!is_sound) {
        census->audit.damaged++;
        audit_add_finding(&census->audit, (struct interval){hash, hash}, CAUSE_DAMAGED);
    }
    tally_add(&census->found,
              (struct tally){record.state == NAME_CLAIMED, 1, record.state == NAME_RESERVED}, 1);
    // The sweep passes over what runs out before its range has been taken, or under a stuck hold.
    if (value_deadline(value) - 1 < census->sweep_until_ms)
        suspect(census, key, 0);
}

// A piece ends between two hashes.
static bool visit(void *context, struct text key, struct text value)
{
    struct census *census = context;
    struct census_piece *piece = &census->piece;
    bool is_full = piece->records_left == 0 || piece->suspect_count >= SUSPECTS_MOST / 2;
    if (key_hash(key) != piece->interval.start) {
        piece->interval.start = key_hash(key);
        if (is_full)
            return piece->last = false;
    }
    piece->records_left -= piece->records_left > 0;
    examine(census, key, value);
    return true;
}

static void read_piece(struct task *task)
{
    struct census *census = CONTAINER_OF(task, struct census, task);
    const struct archive *archive = &census->books->archive;
    struct fault fault;
    census->piece.last = true;
    census->piece.status = db_scan_names(archive->db, archive->shard, DB_SNAPSHOT,
                                         census->piece.interval, visit, census, &fault);
    if (census->piece.status != STATUS_OK)
        warnx("shard %u: %s", archive->shard, fault.text);
}

static void ask_about_suspects(struct task *task)
{
    struct census *census = CONTAINER_OF(task, struct census, task);
    struct courier *courier = census->handover->courier;
    census->reading = false;
    for (; census->asking < census->piece.suspect_count; census->asking++) {
        const struct suspect *suspect = &census->piece.suspects[census->asking];
        struct request *message = courier_new_for_key(
            courier, census->stretches[census->stretch_at].owned ? PHASE_SWEEP : PHASE_INSPECT,
            (struct text){suspect->key, suspect->key_length});
        message->index = (uint8_t)census->asking;
        courier_send(courier, message);
    }
}

// The quarantine knows only the hash, and the operator needs the name.
static void log_stray(const struct census *census, struct text key, bool is_duplicate)
{
    const struct space *space =
        catalog_at(census->handover->courier->charter->catalog, key_namespace(key));
    struct text space_name = space != NULL ? space->name : TEXT("?");
    struct text tenant = text_between(key.bytes + KEY_TENANT_AT, key_name(key).bytes);
    char escaped[2][TEXT_ESCAPED_SIZE(KEY_MOST)];
    warnx("shard %u stores '%s' of %.*s%s%s, which it does not own%s", census->handover->shard,
          text_escape(key_name(key), escaped[0]), (int)space_name.length, space_name.bytes,
          tenant.length > 0 ? "/" : "", text_escape(tenant, escaped[1]),
          is_duplicate ? ", and which has another holder" : "");
}

void census_hear(struct census *census, const struct request *answer)
{
    census->asking--;
    if (answer->phase != PHASE_INSPECT)
        return;
    uint64_t id = census->piece.suspects[answer->index].id;
    bool is_held = answer->state == NAME_CLAIMED || answer->state == NAME_RESERVED;
    bool is_duplicate = answer->status == STATUS_OK && is_held && id != 0 && id != answer->id;
    if (census->audit.finding_count < FINDINGS_MOST)
        log_stray(census, request_key(answer), is_duplicate);
    census->audit.duplicates += is_duplicate;
    census->audit.partial |= answer->status != STATUS_OK;
    audit_add_finding(&census->audit, (struct interval){answer->hash, answer->hash},
                      is_duplicate ? CAUSE_DUPLICATE : CAUSE_MISPLACED);
}

static void offload(struct census *census, void (*run)(struct task *task))
{
    census->reading = true;
    census->piece.suspect_count = 0;
    census->task = (struct task){.run = run, .finish = ask_about_suspects};
    census->guest->host->offload(census->guest->host, LANE_CHORE, &census->task);
}

static void drop_snapshot(struct task *task)
{
    const struct archive *archive = &CONTAINER_OF(task, struct census, task)->books->archive;
    db_drop_snapshot(archive->db, archive->shard);
}

static void add_stretch(struct census *census, struct interval interval, const struct plot *plot)
{
    census->stretches[census->stretch_count++] =
        (struct stretch){interval, plot != NULL, plot != NULL ? plot->tally : (struct tally){0}};
}

static bool concerns(const struct census *census, const struct plot *plot)
{
    if (census->purpose == CENSUS_VERIFY)
        return interval_meets(plot->interval, census->handover->arrival.side.interval);
    return census->purpose == CENSUS_AUDIT || plot->uncounted;
}

void census_note_freeze(struct census *census)
{
    const struct territory *territory = territory_of(census);
    if (!census->books->takes_snapshot || census->purpose == CENSUS_NONE)
        return;
    census->version = territory->version;
    census->sweep_until_ms =
        census->handover->ledger->now_ms - (census->purpose == CENSUS_VERIFY ? 0 : SWEEP_GRACE_MS);
    census->copy_count = handover_list_copies(census->handover, census->copies);
    census->stretches = allocate((2 * territory->count + 1) * sizeof *census->stretches);
    census->stretch_count = census->stretch_at = 0;
    struct interval rest = INTERVAL_ALL;
    bool has_rest = census->purpose == CENSUS_AUDIT;
    for (const struct plot *plot = territory->plots; plot < territory->plots + territory->count;
         plot++) {
        if (has_rest && plot->interval.start > rest.start)
            add_stretch(census, (struct interval){rest.start, plot->interval.start - 1}, NULL);
        if (concerns(census, plot))
            add_stretch(census, plot->interval, plot);
        rest.start = plot->interval.last + 1;
        has_rest &= rest.start != 0;
    }
    if (has_rest)
        add_stretch(census, rest, NULL);
    census->piece = (struct census_piece){
        .interval = census->stretch_count > 0 ? census->stretches[0].interval : rest};
}

static void shift(struct census *census, struct plot *plot, struct tally error, int sign)
{
    tally_add(&plot->tally, error, sign);
    territory_store(census->handover->ledger, plot);
}

// A plot that was cut is put right at the cost of one that is still to be counted, so that the
// shard's total is exact all the while.
static void correct(struct census *census, struct plot *plot)
{
    struct tally error = census->found;
    tally_add(&error, census->stretches[census->stretch_at].expected, -1);
    for (size_t i = census->stretch_at + 1; plot->uncounted && i < census->stretch_count; i++) {
        struct plot *other =
            territory_find(territory_of(census), census->stretches[i].interval.start);
        if (other != NULL && other->uncounted) {
            tally_add(&census->stretches[i].expected, error, -1);
            shift(census, other, error, -1);
            break;
        }
    }
    plot->uncounted = false;
    shift(census, plot, error, 1);
}

// What was read is believed, and the count is put right.
static void end_stretch(struct census *census)
{
    const struct stretch *stretch = &census->stretches[census->stretch_at];
    struct ledger *ledger = census->handover->ledger;
    tally_add(&census->audit.tally, census->found, 1);
    if (census->piece.status != STATUS_OK) {
        census->audit.partial = true;
        census->audit.damaged += stretch->owned && census->piece.status == STATUS_DAMAGED;
    } else if (stretch->owned) {
        struct plot *plot = territory_find(&ledger->territory, stretch->interval.start);
        bool differs = memcmp(&census->found, &stretch->expected, sizeof census->found) != 0;
        if (differs && !plot->uncounted) {
            census->audit.miscounted++;
            audit_add_finding(&census->audit, stretch->interval, CAUSE_MISCOUNTED);
        }
        if (differs || plot->uncounted)
            correct(census, plot);
    }
    census->found = (struct tally){0};
    if (++census->stretch_at < census->stretch_count)
        census->piece = (struct census_piece){.interval = stretch[1].interval};
}

static void stop(struct census *census)
{
    free(census->stretches);
    census->stretches = NULL;
    census->purpose = CENSUS_NONE;
}

static void conclude(struct census *census)
{
    const struct audit *audit = &census->audit;
    bool has_findings = audit->miscounted + audit->damaged + audit->misplaced > 0;
    if (has_findings)
        warnx("shard %u: reading its records back has found %ju misplaced, %ju damaged and %ju "
              "ranges miscounted; run `dibs audit`",
              census->handover->shard, (uintmax_t)audit->misplaced, (uintmax_t)audit->damaged,
              (uintmax_t)audit->miscounted);
    if (census->purpose == CENSUS_AUDIT) {
        census->audited = true;
        census->version = territory_of(census)->version;
    } else if (census->purpose == CENSUS_VERIFY && (has_findings || !audit->partial)) {
        arrival_end_audit(census->handover, !has_findings);
    } else if (audit->partial) {
        census->retry_us = census->handover->now_us + RETRY_US;
    }
    stop(census);
}

static bool is_audited(const struct census *census)
{
    return census->audited && census->audit_id == census->wanted_audit &&
           census->version == territory_of(census)->version;
}

static enum census_purpose choose_purpose(const struct census *census)
{
    const struct territory *territory = territory_of(census);
    if (census->handover->now_us >= census->retry_us) {
        if (census->handover->arrival.side.state == ARRIVAL_TAKEN)
            return CENSUS_VERIFY;
        for (size_t i = 0; i < territory->count; i++)
            if (territory->plots[i].uncounted)
                return CENSUS_COUNT;
    }
    return census->wanted_audit != 0 && !is_audited(census) ? CENSUS_AUDIT : CENSUS_NONE;
}

static void start(struct census *census, enum census_purpose purpose)
{
    census->purpose = purpose;
    census->audit_id = census->wanted_audit;
    census->audited = false;
    census->audit = (struct audit){0};
    census->found = (struct tally){0};
    census->next_us = 0;
}

static void go_on(struct census *census)
{
    if (census->piece.last && census->stretch_at < census->stretch_count)
        end_stretch(census);
    if (census->stretch_at == census->stretch_count) {
        conclude(census);
    } else if (census->handover->now_us >= census->next_us) {
        bool gently = census->gently && census->purpose == CENSUS_AUDIT;
        census->next_us = gently ? census->handover->now_us + GENTLE_PAUSE_US : 0;
        census->piece.records_left = gently ? GENTLE_PIECE_RECORDS : PIECE_RECORDS;
        offload(census, read_piece);
    }
}

// Has the next spill take a snapshot. That spill needs a batch of its own, which any entry makes.
static void await_snapshot(struct census *census, bool spill_fails)
{
    if (spill_fails) {
        census->audit.partial = true;
        conclude(census);
    } else if (census->stretches == NULL &&
               (census->books->snapshot == ERRAND_NONE || census->books->snapshot == ERRAND_DONE)) {
        census->books->snapshot = ERRAND_WANTED;
        handover_store(census->handover, &census->handover->arrival.side);
    }
}

uint64_t census_turn(struct census *census, bool spill_fails)
{
    uint64_t now_us = census->handover->now_us;
    if (census->reading || census->asking > 0)
        return NEVER;
    enum census_purpose wanted = choose_purpose(census);
    bool is_overtaken =
        (census->stretches != NULL && census->version != territory_of(census)->version) ||
        (wanted == CENSUS_AUDIT && census->audit_id != census->wanted_audit);
    if (wanted != census->purpose || is_overtaken) {
        stop(census);
        if (wanted != CENSUS_NONE)
            start(census, wanted);
    }
    if (census->purpose == CENSUS_NONE) {
        if (census->books->snapshot == ERRAND_DONE) {
            census->books->snapshot = ERRAND_NONE;
            offload(census, drop_snapshot);
        }
        return census->retry_us > now_us ? census->retry_us : NEVER;
    }
    if (census->stretches != NULL && census->books->snapshot == ERRAND_DONE)
        go_on(census);
    else
        await_snapshot(census, spill_fails);
    return max_u64(census->next_us, now_us + POLL_US);
}

void census_answer(struct census *census, struct survey *survey)
{
    census->wanted_audit = survey->audit_id;
    census->gently = survey->gently;
    survey->count_failed = census->handover->now_us < census->retry_us;
    survey->audited = is_audited(census);
    if (survey->audited)
        survey->audit = census->audit;
}

void census_close(struct census *census)
{
    stop(census);
}
