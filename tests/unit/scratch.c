#include "tests/unit/scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

struct path scratch;

// Under the build folder, since /tmp may be a file system without O_DIRECT.
int scratch_make(__attribute__((unused)) void **state)
{
    scratch = path_of("scratch-XXXXXX");
    return mkdtemp(scratch.text) ? 0 : -1;
}

static int remove_one(const char *path, const struct stat *about, int type, struct FTW *walk)
{
    (void)about, (void)type, (void)walk;
    return remove(path);
}

int scratch_remove(__attribute__((unused)) void **state)
{
    return nftw(scratch.text, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

void scratch_renew(void)
{
    require(scratch_remove(NULL) == 0 && scratch_make(NULL) == 0);
}

size_t size_of_file(const char *path)
{
    struct stat about;
    require(stat(path, &about) == 0);
    return about.st_size;
}

void overwrite(const char *path, size_t offset, struct text bytes)
{
    int file = open(path, O_WRONLY);
    assert_int_equal(pwrite(file, bytes.bytes, bytes.length, (off_t)offset), bytes.length);
    close(file);
}

void flip_byte(const char *path, size_t offset)
{
    char byte;
    int file = open(path, O_RDONLY);
    require(pread(file, &byte, 1, (off_t)offset) == 1);
    close(file);
    byte = (char)~byte;
    overwrite(path, offset, (struct text){&byte, 1});
}

size_t find_files(const char *pattern, struct path *last)
{
    glob_t found;
    if (glob(path_of("%s/%s", scratch.text, pattern).text, 0, NULL, &found) != 0)
        return 0;
    size_t count = found.gl_pathc;
    if (last)
        *last = path_of("%s", found.gl_pathv[count - 1]);
    globfree(&found);
    return count;
}
