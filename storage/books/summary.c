#include "storage/books/summary.h"

#include "core/key.h"

enum {
    SLICE_BITS = 12,
    SLICES = 1 << SLICE_BITS,
    PART_HASHES = 2048,
    SLICE_KEY_SIZE = 3,
    STALE_HASHES_IGNORED = 1024,
    SEEK_EFFORT = 16, // what an empty slice costs, in records read
};

struct writer {
    const struct summary_spill *spill;
    struct summary *summary;
    unsigned slice;
    uint64_t part;
    size_t effort;
    size_t count;
    char hashes[PART_HASHES * sizeof(uint64_t)];
};

static struct text slice_key(char *key, unsigned slice)
{
    key[0] = KEY_SUMMARY;
    store_be16(key + 1, (uint16_t)slice);
    return (struct text){key, SLICE_KEY_SIZE};
}

static void flush(struct writer *writer)
{
    if (writer->count == 0)
        return;
    char key[SLICE_KEY_SIZE + 2 * sizeof(uint64_t)];
    slice_key(key, writer->slice);
    store_be64(store_be64(key + SLICE_KEY_SIZE, writer->spill->sequence), writer->part++);
    db_run_add(writer->spill->run, (struct text){key, sizeof key},
               (struct text){writer->hashes, writer->count * sizeof(uint64_t)});
    writer->summary->hashes += writer->count;
    writer->count = 0;
}

static void add(struct writer *writer, uint64_t hash)
{
    store_le64(writer->hashes + writer->count * sizeof hash, hash);
    if (++writer->count == PART_HASHES)
        flush(writer);
}

static bool delete_part(void *context, struct text key, struct text value)
{
    struct writer *writer = context;
    db_run_add(writer->spill->run, key, TEXT(""));
    writer->summary->hashes -= value.length / sizeof(uint64_t);
    return true;
}

static bool add_record(void *context, struct text key, struct text value)
{
    (void)value;
    struct writer *writer = context;
    add(writer, key_hash(key));
    writer->effort++;
    return true;
}

// The first key that a record in the slice can have.
static struct text first_record_key(char key[KEY_FACET_AT], unsigned slice)
{
    key[0] = slice < SLICES ? KEY_NAME : KEY_NAME + 1;
    store_be64(key + KEY_HASH_AT, (uint64_t)(slice % SLICES) << (64 - SLICE_BITS));
    return (struct text){key, KEY_FACET_AT};
}

static enum status rebuild_slice(struct writer *writer, struct fault *fault)
{
    const struct summary_spill *spill = writer->spill;
    unsigned slice = writer->slice;
    char start[KEY_FACET_AT];
    char end[KEY_FACET_AT];
    TRY(db_scan(spill->db, spill->shard, slice_key(start, slice), slice_key(end, slice + 1),
                delete_part, writer, fault));
    TRY(db_scan(spill->db, spill->shard, first_record_key(start, slice),
                first_record_key(end, slice + 1), add_record, writer, fault));
    writer->effort += SEEK_EFFORT;
    writer->summary->next_slice = (slice + 1) % SLICES;
    writer->summary->rebuilds += slice + 1 == SLICES;
    return STATUS_OK;
}

enum status summary_write(const struct summary_spill *spill, struct summary *summary,
                          struct fault *fault)
{
    struct writer writer = {.spill = spill, .summary = summary};
    bool rebuilding =
        summary->next_slice > 0 || summary->hashes > 2 * spill->records + STALE_HASHES_IGNORED;
    for (size_t next = 0; writer.slice < SLICES; writer.slice++) {
        if (rebuilding && writer.slice == summary->next_slice && writer.effort < spill->effort)
            TRY(rebuild_slice(&writer, fault));
        for (; next < spill->hash_count; next++) {
            uint64_t hash = load_le64(&spill->hashes[next]);
            if (hash >> (64 - SLICE_BITS) != writer.slice)
                break;
            add(&writer, hash);
        }
        flush(&writer);
    }
    return STATUS_OK;
}

static bool load_part(void *filter, struct text key, struct text value)
{
    (void)key;
    filter_add(filter, value.bytes, value.length / sizeof(uint64_t));
    return true;
}

enum status summary_load(struct db *db, unsigned shard, struct filter *filter, struct fault *fault)
{
    char start[SLICE_KEY_SIZE];
    char end[SLICE_KEY_SIZE];
    return db_scan(db, shard, slice_key(start, 0), slice_key(end, SLICES), load_part, filter,
                   fault);
}
