#include "tests/sim/disk.h"

#include "core/memory.h"
#include "storage/map_file.h"
#include "tests/sim/coverage.h"
#include "tests/sim/node.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    SECTOR = 512,
    POOL_MOST = 128,
};

// A descriptor is an index of these.
static struct file {
    const char *path;
    size_t size;
    size_t used;                   // the rest is zeroes
    struct journal_write uncached; // what lay under a write that has not been synced
    char bytes[BOOKS_TABLE_LEAST];
} files[2 * SHARDS_MOST];
static int file_count;
static struct map *map;

void disk_reset(void)
{
    file_count = 0;
    map = NULL;
}

void disk_write(const struct journal_write *write)
{
    struct file *file = &files[write->file];
    CHECK(write->offset + write->length <= file->size, "a write is beyond its segment");
    if (write->offset > file->used)
        memset(file->bytes + file->used, 0, write->offset - file->used);
    memcpy(file->bytes + write->offset, write->bytes, write->length);
    file->used = max_u64(file->used, write->offset + write->length);
}

ssize_t read_file(int number, void *to, size_t length, off_t offset) __asm__("__wrap_pread");
ssize_t read_file(int number, void *to, size_t length, off_t offset)
{
    const struct file *file = &files[number];
    size_t stored = min_u64(length, file->used - min_u64(file->used, (size_t)offset));
    memcpy(to, file->bytes + offset, stored);
    memset((char *)to + stored, 0, length - stored);
    return (ssize_t)length;
}

void disk_write_badly(const struct journal_write *write)
{
    static const char *const ends[] = {"lost", "torn", "landed", "cached"};
    enum {
        LOST,
        TORN,
        LANDED,
        CACHED
    } end = below(COUNT_OF(ends));
    reach("journal write", ends[end]);
    TRACE("a write to %s is %s", files[write->file].path, ends[end]);
    if (end == CACHED) {
        char *before = world_allocate(write->length);
        read_file(write->file, before, write->length, (off_t)write->offset);
        files[write->file].uncached = *write;
        files[write->file].uncached.bytes = before;
    }
    for (size_t at = 0; end != LOST && at < write->length; at += SECTOR)
        if (end != TORN || !one_in(3))
            disk_write(&(struct journal_write){write->file, write->bytes + at, SECTOR,
                                               write->offset + at});
}

int sync_file(int number) __asm__("__wrap_fdatasync");
int sync_file(int number)
{
    files[number].uncached.length = 0;
    return 0;
}

void disk_cut_power(int file)
{
    if (file >= 0 && files[file].uncached.length > 0) {
        disk_write(&files[file].uncached);
        sync_file(file);
    }
}

int open_file(const char *path, int flags) __asm__("__wrap_open");
int open_file(const char *path, __attribute__((unused)) int flags)
{
    for (int number = 0; number < file_count; number++)
        if (strcmp(files[number].path, path) == 0)
            return number;
    errno = ENOENT;
    return -1;
}

int describe_file(int number, struct stat *about) __asm__("__wrap_fstat");
int describe_file(int number, struct stat *about)
{
    *about = (struct stat){.st_size = (off_t)files[number].size};
    return 0;
}

// For close, fcntl and posix_fadvise.
int succeed(void) __asm__("sim_succeed");
int succeed(void)
{
    return 0;
}

enum status file_replace(const char *path, struct text head, size_t size,
                         __attribute__((unused)) struct fault *fault)
{
    int number = open_file(path, 0);
    if (number < 0) {
        number = file_count++;
        files[number].path = memcpy(world_allocate(strlen(path) + 1), path, strlen(path));
    }
    files[number].size = size;
    files[number].used = files[number].uncached.length = 0;
    disk_write(&(struct journal_write){number, head.bytes, head.length, 0});
    return STATUS_OK;
}

enum status file_sync_parent(__attribute__((unused)) const char *path,
                             __attribute__((unused)) struct fault *fault)
{
    return STATUS_OK;
}

bool file_lock(__attribute__((unused)) int file)
{
    return true;
}

struct map *disk_map(void)
{
    return map;
}

enum status map_file_write(__attribute__((unused)) const char *folder,
                           const struct charter *charter, const struct map *next,
                           struct fault *fault)
{
    CHECK(map_is_valid(next, charter->shard_count), "the map has a gap or an overlap");
    CHECK(next->quarantine_count == 0, "an audit has found something wrong");
    bool fails = strikes(HAZARD_MAP_WRITE);
    bool lands = !fails || one_in(2);
    if (lands) {
        map = memcpy(world_allocate(sizeof *map), next, sizeof *map);
        nodes_announce_map();
    }
    if (!fails)
        return STATUS_OK;
    reach("failed map write", lands ? "landed" : "lost");
    return FAIL(fault, STATUS_IO, "the map's write has failed");
}

// Mapping pages afresh for each start would take most of a run's time.
static struct pages {
    void *bytes;
    size_t size;
} pool[POOL_MOST];
static size_t pool_count;

void *allocate_pages(size_t size)
{
    for (struct pages *pages = pool; pages < pool + pool_count; pages++) {
        if (pages->size != size)
            continue;
        void *bytes = pages->bytes;
        *pages = pool[--pool_count];
        // The larger ones are buffers, which are written before they are read.
        return size < JOURNAL_BATCH_MOST ? memset(bytes, 0, size) : bytes;
    }
    return allocate_zeroed(1, size);
}

void free_pages(void *pages, size_t size)
{
    if (pool_count < POOL_MOST)
        pool[pool_count++] = (struct pages){pages, size};
    else
        free(pages);
}
