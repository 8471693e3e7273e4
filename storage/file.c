#include "storage/file.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LOCK_TRIES = 200,
    LOCK_PAUSE_US = 5000,
};

struct path path_of(const char *format, ...)
{
    struct path path;
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    assert(length > 0 && length < PATH_MAX);
    return path;
}

enum status file_sync_parent(const char *path, struct fault *fault)
{
    struct path copy = path_of("%s", path);
    const char *parent = dirname(copy.text);
    int folder = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    enum status status = STATUS_OK;
    if (folder < 0 || fsync(folder) != 0)
        status = FAIL(fault, STATUS_IO, "cannot sync %s: %m", parent);
    if (folder >= 0)
        close(folder);
    return status;
}

enum status file_make_folder(const char *path, struct fault *fault)
{
    if (mkdir(path, S_IRWXU) != 0)
        return errno == EEXIST ? STATUS_OK : FAIL(fault, STATUS_IO, "cannot make %s: %m", path);
    return file_sync_parent(path, fault);
}

static bool fill(int file, struct text head, size_t size)
{
    static char zeroes[256 * KIB];
    for (size_t done = 0; done < size;) {
        ssize_t written = done < head.length
                              ? write(file, head.bytes + done, head.length - done)
                              : write(file, zeroes, min_u64(sizeof zeroes, size - done));
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    if (fsync(file) != 0)
        return false;
    // Cached pages would have to be dropped by each direct write.
    (void)posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    return true;
}

enum status file_replace(const char *path, struct text head, size_t size, struct fault *fault)
{
    struct path draft = path_of("%s.new", path);
    int file = open(draft.text, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        return FAIL(fault, STATUS_IO, "cannot make %s: %m", draft.text);
    enum status status = STATUS_OK;
    if (!fill(file, head, size) || rename(draft.text, path) != 0) {
        status = FAIL(fault, STATUS_IO, "cannot write %s: %m", path);
        unlink(draft.text);
    }
    close(file);
    TRY(status);
    return file_sync_parent(path, fault);
}

bool file_lock(int file)
{
    for (unsigned tries = 0; tries < LOCK_TRIES; tries++) {
        if (flock(file, LOCK_EX | LOCK_NB) == 0)
            return true;
        usleep(LOCK_PAUSE_US);
    }
    return false;
}
