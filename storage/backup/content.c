#include "storage/backup/content.h"

#include "core/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>

#define PIECE_SIZE (256 * KIB)
// The disk may be the store's own.
#define SPARE_ROOM (32 * MIB)

// One reading of a file.
struct pass {
    const char *from;
    const char *to; // of a copy, or NULL
    bool uncached;
    struct throttle *throttle;
    int source;
    int target;
    struct content found;
};

bool content_is_digest(const char *name)
{
    return strspn(name, "0123456789abcdef") == CONTENT_DIGITS && name[CONTENT_DIGITS] == '\0';
}

// Each piece goes to the disk at once, so that no journal write waits behind a heap of them.
static bool write_piece(const struct pass *pass, const char *piece, size_t length)
{
    for (size_t done = 0; done < length;) {
        ssize_t written = write(pass->target, piece + done, length - done);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return pass->throttle == NULL || fdatasync(pass->target) == 0;
}

static enum status read_pieces(struct pass *pass, char *piece, struct fault *fault)
{
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_128bits_reset(&state);
    for (ssize_t length; (length = read(pass->source, piece, PIECE_SIZE)) != 0;) {
        if (length < 0)
            return FAIL(fault, STATUS_IO, "cannot read %s: %m", pass->from);
        XXH3_128bits_update(&state, piece, (size_t)length);
        pass->found.size += (size_t)length;
        if (pass->to != NULL && !write_piece(pass, piece, (size_t)length))
            return FAIL(fault, STATUS_IO, "cannot write %s: %m", pass->to);
        TRY(throttle_rest(pass->throttle, fault));
    }
    XXH128_hash_t hash = XXH3_128bits_digest(&state);
    (void)snprintf(pass->found.digest, sizeof pass->found.digest, "%016" PRIx64 "%016" PRIx64,
                   hash.high64, hash.low64);
    if (pass->to != NULL && fsync(pass->target) != 0)
        return FAIL(fault, STATUS_IO, "cannot write %s: %m", pass->to);
    return STATUS_OK;
}

static enum status open_files(struct pass *pass, struct fault *fault)
{
    struct stat about;
    pass->source = open(pass->from, O_RDONLY | O_CLOEXEC);
    if (pass->source < 0 && errno == ENOENT)
        return FAIL(fault, STATUS_DAMAGED, "%s is missing", pass->from);
    if (pass->source < 0 || fstat(pass->source, &about) != 0)
        return FAIL(fault, STATUS_IO, "cannot read %s: %m", pass->from);
    if (pass->uncached)
        (void)posix_fadvise(pass->source, 0, 0, POSIX_FADV_DONTNEED);
    if (pass->to == NULL)
        return STATUS_OK;
    pass->target = open(pass->to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (pass->target < 0)
        return FAIL(fault, STATUS_IO, "cannot make %s: %m", pass->to);
    struct statvfs disk;
    if (fstatvfs(pass->target, &disk) == 0 && disk.f_blocks > 0 &&
        disk.f_bavail * disk.f_frsize < (uint64_t)about.st_size + SPARE_ROOM)
        return FAIL(fault, STATUS_IO, "the disk under %s is too full; make room", pass->to);
    return STATUS_OK;
}

static enum status run(struct pass *pass, const struct content *expected, struct fault *fault)
{
    pass->target = -1;
    char *piece = allocate(PIECE_SIZE);
    enum status status = open_files(pass, fault);
    if (status == STATUS_OK)
        status = read_pieces(pass, piece, fault);
    free(piece);
    if (pass->source >= 0 && pass->uncached) // or it would crowd the store out of the cache
        (void)posix_fadvise(pass->source, 0, 0, POSIX_FADV_DONTNEED);
    if (pass->source >= 0)
        close(pass->source);
    if (pass->target >= 0)
        close(pass->target);
    if (status == STATUS_OK && expected != NULL &&
        strcmp(expected->digest, pass->found.digest) != 0)
        status = FAIL(fault, STATUS_DAMAGED, "%s is damaged", pass->from);
    if (status != STATUS_OK && pass->target >= 0)
        unlink(pass->to);
    return status;
}

enum status content_measure(const char *path, struct content *content, struct throttle *throttle,
                            struct fault *fault)
{
    struct pass pass = {.from = path, .throttle = throttle};
    TRY(run(&pass, NULL, fault));
    *content = pass.found;
    return STATUS_OK;
}

enum status content_verify(const char *path, const struct content *content,
                           struct throttle *throttle, struct fault *fault)
{
    return run(&(struct pass){.from = path, .uncached = true, .throttle = throttle}, content,
               fault);
}

enum status content_copy(const char *from, const char *to, const struct content *content,
                         struct throttle *throttle, struct fault *fault)
{
    return run(&(struct pass){.from = from, .to = to, .throttle = throttle}, content, fault);
}
