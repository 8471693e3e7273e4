// A folder of one store's backups. Blocks.
//
//   backups.json        whose they are; written before all else
//   files/DIGEST        each content once, however many backups have it
//   backup-000001.json  a manifest; written last, so a backup is whole or is not there
#pragma once

#include "core/ranges/director.h"
#include "storage/backup/manifest.h"

// Open to take a backup.
struct shelf {
    struct path folder;
    int lock;
    struct throttle *throttle;
    struct manifest manifest;
    struct backup_report report;
};

// Makes the folder if need be, and refuses one that holds anything else. Call shelf_close whatever
// this returns.
MUST_CHECK enum status shelf_open(struct shelf *shelf, const char *folder, uint64_t store_id,
                                  struct throttle *throttle, struct fault *fault);
void shelf_close(struct shelf *shelf);

// Adds a file of a store to the backup. A content that the folder has is read, and not copied.
MUST_CHECK enum status shelf_add(struct shelf *shelf, const char *store, const char *path,
                                 struct fault *fault);
// Writes the manifest, and then deletes the contents that no manifest has.
MUST_CHECK enum status shelf_commit(struct shelf *shelf, struct fault *fault);

// One backup, to be read.
struct backup {
    struct path folder;
    struct path path; // of the manifest
    struct manifest manifest;
};

// `source` is a manifest, or a folder for its newest. Call manifest_close whatever this returns.
MUST_CHECK enum status shelf_find(const char *source, struct backup *backup, struct fault *fault);
struct path shelf_content_path(const char *folder, const struct content *content);

// Reads all of the backup that a manifest makes, or of every backup in a folder, and tells of each.
MUST_CHECK enum status shelf_verify(const char *source, void (*tell)(const struct backup *backup),
                                    struct fault *fault);
