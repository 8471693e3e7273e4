#include "storage/backup/listing.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    DEPTH_MOST = 8
};

// A new file system has lost+found.
static int is_content(const struct dirent *entry)
{
    const char *name = entry->d_name;
    return strcmp(name, ".") != 0 && strcmp(name, "..") != 0 && strcmp(name, "lost+found") != 0;
}

enum status listing_visit(const char *folder, listing_visitor *visit, void *context,
                          struct fault *fault)
{
    struct dirent **entries;
    int count = scandir(folder, &entries, is_content, alphasort);
    if (count < 0)
        return FAIL(fault, STATUS_IO, "cannot read %s: %m", folder);
    enum status status = STATUS_OK;
    for (int i = 0; i < count; i++) {
        if (status == STATUS_OK)
            status = visit(context, entries[i]->d_name, fault);
        free(entries[i]);
    }
    free(entries);
    return status;
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *place)
{
    (void)about, (void)kind, (void)place;
    return remove(path);
}

enum status listing_remove(const char *folder, struct fault *fault)
{
    if (nftw(folder, remove_entry, DEPTH_MOST, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
        return FAIL(fault, STATUS_IO, "cannot remove %s: %m", folder);
    return STATUS_OK;
}

bool listing_number(const char *name, const char *prefix, const char *suffix, uint64_t *number)
{
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return false;
    name += strlen(prefix);
    size_t digits = strspn(name, "0123456789");
    return strcmp(name + digits, suffix) == 0 &&
           text_to_number((struct text){name, digits}, number);
}

bool listing_ends_with(const char *name, const char *suffix)
{
    return strlen(name) >= strlen(suffix) &&
           strcmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}
