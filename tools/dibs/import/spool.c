#include "tools/dibs/import/spool.h"

#include "core/hash.h"
#include "tools/dibs/output.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#define NOT_LOGGED UINT64_MAX

enum {
    MOST_IN_MEMORY = 1 << 16, // marks
    PART_BITS = 5,
    PARTS = 1 << PART_BITS,
    DIGEST_BITS = 64,
    MOST_WAITING = PARTS * (DIGEST_BITS / PART_BITS),
};

struct mark {
    uint64_t digest;
    uint64_t line;
    uint64_t log_offset;
    uint64_t owner_hash : 63;
    uint64_t holds : 1;
};

// Marks whose digests agree in their lowest `bits`.
struct part {
    FILE *file;
    uint64_t marks;
    unsigned bits;
};

static const char *folder(void)
{
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : P_tmpdir;
}

static enum status failed(struct fault *fault)
{
    return FAIL(fault, STATUS_IO,
                "cannot use a temporary file in '%.300s' (%m); set TMPDIR to a folder with room",
                folder());
}

static enum status make_file(FILE **file, struct fault *fault)
{
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/dibs-import-XXXXXX", folder());
    int fd = mkstemp(path);
    if (fd < 0)
        return failed(fault);
    unlink(path);
    *file = output_must(fdopen(fd, "w+"));
    return STATUS_OK;
}

static enum status put(FILE *file, const void *bytes, size_t size, struct fault *fault)
{
    return fwrite_unlocked(bytes, 1, size, file) == size ? STATUS_OK : failed(fault);
}

static enum status get(FILE *file, void *bytes, size_t size, struct fault *fault)
{
    return fread(bytes, 1, size, file) == size ? STATUS_OK : failed(fault);
}

static enum status go_back(FILE *file, struct fault *fault)
{
    return !ferror(file) && fseek(file, 0, SEEK_SET) == 0 ? STATUS_OK : failed(fault);
}

static void drop(FILE *file)
{
    if (file)
        (void)fclose(file);
}

enum status spool_open(struct spool *spool, struct fault *fault)
{
    TRY(make_file(&spool->index, fault));
    return make_file(&spool->log, fault);
}

enum status spool_add(struct spool *spool, const struct entry *entry, bool logged,
                      struct fault *fault)
{
    if (entry->digest != 0) {
        struct text owner = entry_text(entry, ENTRY_OWNER);
        struct mark mark = {entry->digest, entry->line, logged ? spool->log_size : NOT_LOGGED,
                            hash_bytes(owner.bytes, owner.length, 0) & INT64_MAX,
                            entry->outcome != OUTCOME_CONFLICT};
        TRY(put(spool->index, &mark, sizeof mark, fault));
        spool->marks++;
        spool->wants_twins |= logged;
    }
    if (!logged)
        return STATUS_OK;
    spool->log_size += entry_size(entry);
    return put(spool->log, entry, entry_size(entry), fault);
}

static enum status note_twin(const struct spool *spool, const struct mark *mark,
                             const struct mark *first, struct fault *fault)
{
    struct twin twin;
    memset(&twin, 0, sizeof twin); // its padding is written too
    twin.line = first->line;
    twin.same_owner = first->owner_hash == mark->owner_hash;
    off_t at = (off_t)(mark->log_offset + offsetof(struct entry, twin));
    return pwrite(fileno(spool->log), &twin, sizeof twin, at) == sizeof twin ? STATUS_OK
                                                                             : failed(fault);
}

// `firsts` is an open-addressing table of the first holder of each digest.
static enum status match(const struct spool *spool, struct part part, struct mark *firsts,
                         size_t slots, struct fault *fault)
{
    memset(firsts, 0, slots * sizeof *firsts);
    for (struct mark mark; part.marks-- > 0;) {
        TRY(get(part.file, &mark, sizeof mark, fault));
        size_t slot = (mark.digest >> part.bits) % slots;
        while (firsts[slot].digest != 0 && firsts[slot].digest != mark.digest)
            slot = (slot + 1) % slots;
        if (firsts[slot].digest == 0 && mark.holds)
            firsts[slot] = mark;
        else if (firsts[slot].digest != 0 && mark.log_offset != NOT_LOGGED)
            TRY(note_twin(spool, &mark, &firsts[slot], fault));
    }
    return STATUS_OK;
}

static enum status divide(struct part whole, struct part parts[PARTS], struct fault *fault)
{
    for (size_t i = 0; i < PARTS; i++)
        parts[i] = (struct part){.bits = whole.bits + PART_BITS};
    for (struct mark mark; whole.marks-- > 0;) {
        TRY(get(whole.file, &mark, sizeof mark, fault));
        struct part *part = &parts[(mark.digest >> whole.bits) % PARTS];
        if (!part->file)
            TRY(make_file(&part->file, fault));
        TRY(put(part->file, &mark, sizeof mark, fault));
        part->marks++;
    }
    return STATUS_OK;
}

// One name on any number of lines ends in a part that has few bits left, and so few digests.
static bool fits(struct part part)
{
    return part.marks <= MOST_IN_MEMORY || UINT64_MAX >> part.bits < MOST_IN_MEMORY;
}

static enum status find_twins(struct spool *spool, struct fault *fault)
{
    struct mark *firsts = output_must(calloc(2 * (size_t)MOST_IN_MEMORY, sizeof *firsts));
    struct part waiting[MOST_WAITING] = {{spool->index, spool->marks, 0}};
    spool->index = NULL;
    enum status status = STATUS_OK;
    for (size_t count = 1; count > 0;) {
        struct part part = waiting[--count];
        if (part.file && status == STATUS_OK)
            status = go_back(part.file, fault);
        if (part.marks > 0 && status == STATUS_OK && fits(part)) {
            status = match(spool, part, firsts, 2 * min_u64(part.marks, MOST_IN_MEMORY), fault);
        } else if (part.marks > 0 && status == STATUS_OK) {
            status = divide(part, &waiting[count], fault);
            count += PARTS;
        }
        drop(part.file);
    }
    free(firsts);
    return status;
}

enum status spool_rewind(struct spool *spool, struct fault *fault)
{
    if (fflush(spool->log) != 0)
        return failed(fault);
    if (spool->wants_twins)
        TRY(find_twins(spool, fault));
    return go_back(spool->log, fault);
}

enum status spool_next(struct spool *spool, struct entry *entry, struct fault *fault)
{
    if (spool->log_size == 0)
        return STATUS_NO;
    TRY(get(spool->log, entry, offsetof(struct entry, bytes), fault));
    spool->log_size -= entry_size(entry);
    return get(spool->log, entry->bytes, entry->ends[ENTRY_MESSAGE], fault);
}

void spool_close(struct spool *spool)
{
    drop(spool->index);
    drop(spool->log);
}
