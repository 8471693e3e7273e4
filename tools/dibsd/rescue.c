#include "tools/dibsd/rescue.h"

#include "net/reactor.h"
#include "storage/backup/check.h"
#include "storage/backup/restore.h"

#include <stdio.h>
#include <time.h>

static void print_backup(const char *verdict, const struct backup *backup)
{
    time_t taken = (time_t)(backup->manifest.created_ms / 1000);
    struct tm parts;
    char date[sizeof "2026-01-01 00:00:00"] = "";
    if (gmtime_r(&taken, &parts) != NULL)
        (void)strftime(date, sizeof date, "%F %T", &parts);
    printf("%s %s: %ju names, as of %s UTC.\n", verdict, backup->path.text,
           (uintmax_t)backup->manifest.names, date);
}

enum status rescue_restore(const struct options *options, struct fault *fault)
{
    const char *source = options_value(options, FLAG_FROM, NULL);
    if (source == NULL)
        USAGE_ERROR("restore needs --from BACKUP, a folder of backups or one backup's manifest");
    struct backup backup;
    enum status status = shelf_find(source, &backup, fault);
    if (status == STATUS_OK)
        status = restore_backup(options->data, &backup, instant_now().wall_us / US_PER_MS, fault);
    if (status == STATUS_OK) {
        print_backup("Restored", &backup);
        puts("The store is closed: serve it, import what has changed since, and run `dibs open`.");
    }
    manifest_close(&backup.manifest);
    return status;
}

static void tell_sound(const struct backup *backup)
{
    print_backup("Verified", backup);
}

enum status rescue_check(const struct options *options, struct fault *fault)
{
    const char *backups = options_value(options, FLAG_BACKUP, NULL);
    if (backups != NULL)
        return shelf_verify(backups, tell_sound, fault);
    struct check check;
    TRY(check_folder(options->data, &check, NULL, fault));
    printf("Verified %s: %ju names and %ju reservations.\n", options->data,
           (uintmax_t)check.tally.names, (uintmax_t)check.tally.reservations);
    return STATUS_OK;
}
