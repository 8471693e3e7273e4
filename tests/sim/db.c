#include "tests/sim/db.h"

#include "core/key.h"
#include "core/list.h"
#include "core/memory.h"
#include "tests/sim/coverage.h"
#include "tests/sim/world.h"

#define UNUSED __attribute__((unused))

struct row {
    struct link link;
    struct text key;
    struct text value;
    char bytes[];
};

struct db_run {
    struct db *db;
    struct list rows;
    size_t count;
    bool clears;
    struct interval cleared;
};

static int compare(struct text a, struct text b)
{
    int order = memcmp(a.bytes, b.bytes, min_u64(a.length, b.length));
    return order != 0 ? order : (a.length > b.length) - (a.length < b.length);
}

// The place of the first row at or after the key.
static size_t seek(const struct version *version, struct text key)
{
    size_t low = 0;
    for (size_t high = version->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (compare(version->rows[middle]->key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool fails(struct db *db, enum hazard hazard)
{
    bool struck = strikes(hazard);
    db->has_failed |= struck;
    return struck;
}

enum status db_mend(UNUSED struct db *db, UNUSED struct fault *fault)
{
    return STATUS_OK;
}

bool db_is_behind(struct db *db, UNUSED unsigned shard)
{
    return fails(db, HAZARD_STALL);
}

enum status db_get(struct db *db, UNUSED unsigned shard, struct text key, char **value,
                   size_t *length, struct fault *fault)
{
    *value = NULL;
    *length = 0;
    if (fails(db, HAZARD_READ))
        return FAIL(fault, STATUS_IO, "a read has failed");
    size_t at = seek(db->present, key);
    if (at < db->present->count && text_equal(db->present->rows[at]->key, key)) {
        struct text found = db->present->rows[at]->value;
        text_copy(*value = allocate(*length = found.length), found);
    }
    return STATUS_OK;
}

static enum status scan(struct db *db, const struct version *version, struct text start,
                        struct text end, db_visitor *visit, void *context, struct fault *fault)
{
    if (version == NULL)
        return FAIL(fault, STATUS_IO, "the snapshot has been lost");
    size_t at = seek(version, start);
    size_t stop = seek(version, end);
    bool breaks_off = at < stop && fails(db, HAZARD_READ);
    if (breaks_off)
        stop = at + below(stop - at);
    for (; at < stop; at++)
        if (!visit(context, version->rows[at]->key, version->rows[at]->value))
            return STATUS_OK;
    return breaks_off ? FAIL(fault, STATUS_IO, "a scan has failed") : STATUS_OK;
}

enum status db_scan(struct db *db, UNUSED unsigned shard, struct text start, struct text end,
                    db_visitor *visit, void *context, struct fault *fault)
{
    return scan(db, db->present, start, end, visit, context, fault);
}

enum status db_scan_names(struct db *db, UNUSED unsigned shard, enum db_view view,
                          struct interval interval, db_visitor *visit, void *context,
                          struct fault *fault)
{
    struct key_bounds bounds = key_bounds(interval);
    return scan(db, view == DB_SNAPSHOT ? db->snapshot : db->present,
                (struct text){bounds.start, sizeof bounds.start},
                (struct text){bounds.end, sizeof bounds.end}, visit, context, fault);
}

void db_take_snapshot(struct db *db, UNUSED unsigned shard)
{
    db->snapshot = db->present;
}

void db_drop_snapshot(struct db *db, UNUSED unsigned shard)
{
    db->snapshot = NULL;
}

struct db_run *db_run_begin(struct db *db, UNUSED unsigned shard)
{
    struct db_run *run = world_allocate(sizeof *run);
    run->db = db;
    return run;
}

void db_run_add(struct db_run *run, struct text key, struct text value)
{
    CHECK(run->count++ == 0 ||
              compare(CONTAINER_OF(run->rows.last, struct row, link)->key, key) < 0,
          "the keys of a spill do not rise");
    struct row *row = world_allocate(sizeof *row + key.length + value.length);
    row->key = text_between(row->bytes, text_copy(row->bytes, key));
    row->value = (struct text){row->bytes + key.length, value.length};
    if (value.length > 0)
        text_copy(row->bytes + key.length, value);
    list_push(&run->rows, &row->link);
}

void db_run_clear(struct db_run *run, struct interval interval)
{
    run->clears = true;
    run->cleared = interval;
}

void db_run_abandon(struct db_run *run)
{
    *run = (struct db_run){0};
}

static bool is_cleared(const struct db_run *run, struct text key)
{
    return run->clears && key.bytes[0] == KEY_NAME && interval_has(run->cleared, key_hash(key));
}

static const struct version *merge(const struct version *old, struct db_run *run)
{
    size_t old_count = old == NULL ? 0 : old->count;
    struct version *next = world_allocate(sizeof *next + (old_count + run->count) * sizeof(void *));
    const struct row *row = list_pop(&run->rows);
    for (size_t at = 0; at < old_count || row != NULL;) {
        int order = row == NULL ? -1 : at == old_count ? 1 : compare(old->rows[at]->key, row->key);
        if (order < 0 && !is_cleared(run, old->rows[at]->key))
            next->rows[next->count++] = old->rows[at];
        at += order <= 0;
        if (order < 0)
            continue;
        if (row->value.length > 0)
            next->rows[next->count++] = row;
        row = list_pop(&run->rows);
    }
    return next;
}

enum status db_run_ingest(struct db_run *run, struct fault *fault)
{
    struct db *db = run->db;
    bool failed = fails(db, HAZARD_INGESTION);
    bool lands = !failed || one_in(2);
    if (lands)
        db->present = merge(db->present, run);
    if (!failed)
        return STATUS_OK;
    db->snapshot = NULL; // by the reopening
    reach("failed ingestion", lands ? "landed" : "lost");
    return FAIL(fault, STATUS_IO, "an ingestion has failed");
}
