// The disks, in memory. They stand in for storage/file.h, storage/map_file.h and the journal's
// system calls, which the linker sends here.
#pragma once

#include "core/ranges/map.h"
#include "storage/books/journal.h"

void disk_reset(void);

void disk_write(const struct journal_write *write);
// The write is lost, torn or whole, and if it is whole it may be in the disk's cache alone.
void disk_write_badly(const struct journal_write *write);
// Takes back what is only in the cache of that file's disk.
void disk_cut_power(int file);

// The last map that landed. It lasts until the run ends.
struct map *disk_map(void);
