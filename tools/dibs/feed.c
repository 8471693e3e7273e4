#include "tools/dibs/feed.h"

#include "tools/dibs/table.h"

#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    PROGRESS_EVERY_MS = 100,
};

enum status feed_open(struct feed *feed, const struct invocation *invocation, const char *path)
{
    TRY(lines_open(&feed->lines, path, &feed->fault));
    struct stat file;
    feed->size = fstat(feed->lines.fd, &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : 0;
    feed->shows_progress = isatty(STDERR_FILENO) && !isatty(feed->lines.fd);
    return invocation_connect(invocation, FILE_TIMEOUT, &feed->client, &feed->fault);
}

static void show_progress(struct feed *feed)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t tick = (uint64_t)(now.tv_sec * 1000 + now.tv_nsec / 1000000) / PROGRESS_EVERY_MS;
    if (tick == feed->progress_tick)
        return;
    feed->progress_tick = tick;
    char share[sizeof "-2147483648% read: "] = "";
    if (feed->size > 0)
        (void)snprintf(share, sizeof share, "%3d%% read: ",
                       (int)(lseek(feed->lines.fd, 0, SEEK_CUR) * 100 / feed->size));
    feed->show(feed->context, share);
}

// The file is polled too, so that a slow pipe holds up no line that has already come.
static void wait_and_read(struct feed *feed, bool wants_input)
{
    struct pollfd watched[] = {
        {.fd = dibs_fd(feed->client), .events = POLLIN},
        {.fd = wants_input ? feed->lines.fd : -1, .events = POLLIN},
    };
    int timeout_ms = dibs_timeout_ms(feed->client);
    if (feed->shows_progress && (timeout_ms < 0 || timeout_ms > PROGRESS_EVERY_MS))
        timeout_ms = PROGRESS_EVERY_MS;
    if (poll(watched, COUNT_OF(watched), timeout_ms) > 0 && watched[1].revents)
        feed->stopped = lines_read(&feed->lines, &feed->fault);
}

void feed_run(struct feed *feed)
{
    for (;;) {
        if (fflush(stdout) != 0 && feed->stopped == STATUS_OK)
            feed->stopped =
                FAIL(&feed->fault, STATUS_IO, "stopped early, for want of an output (%m)");
        bool full = feed->stopped == STATUS_OK && feed->submit(feed->context);
        bool wants_input = feed->stopped == STATUS_OK && !full && !feed->lines.ended;
        if (!wants_input && !full && dibs_unfinished(feed->client) == 0)
            break;
        if (feed->shows_progress)
            show_progress(feed);
        wait_and_read(feed, wants_input);
        dibs_process(feed->client);
    }
    terminal_clear_progress(&feed->progress);
}

void feed_stop(struct feed *feed, uint64_t line, enum status status, const char *message)
{
    if (feed->stopped == STATUS_OK)
        feed->stopped =
            FAIL(&feed->fault, status, "stopped at line %" PRIu64 ": %s%s", line, message,
                 status >= STATUS_TRYAGAIN ? "; it is safe to run this again" : "");
}

enum exit_code feed_conclude(const struct feed *feed, const struct invocation *invocation,
                             json_t *totals, uint64_t refused, uint64_t taken)
{
    if (feed->stopped != STATUS_OK && invocation->options[OPTION_JSON])
        output_set_error(totals, feed->stopped, feed->fault.text);
    if (totals)
        table_or_json(invocation, totals);
    if (feed->stopped != STATUS_OK) {
        output_complain(feed->fault.text);
        return output_exit_code(feed->stopped);
    }
    if (refused > 0)
        return EXIT_WRONG;
    return taken > 0 ? EXIT_NO : EXIT_YES;
}

void feed_close(struct feed *feed)
{
    dibs_close(feed->client);
    lines_close(&feed->lines);
}
