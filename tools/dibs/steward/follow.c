#include "tools/dibs/steward/follow.h"

#include "tools/dibs/terminal.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

enum {
    FIRST_PAUSE_MS = 2,
    LONGEST_PAUSE_MS = 100,
};

static struct fault farewell; // made ahead, since a signal's handler cannot format

bool job_is(const json_t *job, const char *state)
{
    return strcmp(report_word(job, "state"), state) == 0;
}

#define EXCERPT(object, key)                                                                       \
    text_excerpt(text_of(report_word(object, key)), (char[TEXT_EXCERPT_SIZE]){0})

const char *move_line(const json_t *move, char line[MOVE_LINE_SIZE])
{
    uint64_t records = report_number(move, "records");
    uint64_t copied = min_u64(report_number(move, "copied"), records);
    char share[sizeof " 18446744073709551615% of"] = "";
    if (strcmp(report_word(move, "phase"), "copying") == 0 && records > 0)
        (void)snprintf(share, sizeof share, " %" PRIu64 "%% of", copied * 100 / records);
    (void)snprintf(line, MOVE_LINE_SIZE,
                   "%s from shard %" PRIu64 " to %" PRIu64 ": %s,%s %" PRIu64 " records",
                   EXCERPT(move, "start"), report_number(move, "from"), report_number(move, "to"),
                   EXCERPT(move, "phase"), share, records);
    return line;
}

static void show_progress(struct progress *progress, const json_t *job)
{
    const json_t *move = json_object_get(job, "move");
    char line[MOVE_LINE_SIZE];
    bool is_done = strcmp(report_word(move, "phase"), "done") == 0;
    if (json_is_object(move))
        terminal_show_progress(progress, "move %" PRIu64 ": %s",
                               report_number(job, "moves") + !is_done, move_line(move, line));
    else
        terminal_show_progress(progress, "%s: %s", EXCERPT(job, "kind"), EXCERPT(job, "state"));
}

// Dies of the signal, so that a shell stops the script that ran it too.
static void say_farewell(int signal_number)
{
    ssize_t written = write(STDERR_FILENO, farewell.text, strlen(farewell.text));
    (void)written;
    (void)raise(signal_number);
}

// Gives the action to restore.
static struct sigaction catch_interrupt(const json_t *job)
{
    const char *kind = report_word(job, "kind");
    bool moves = strcmp(kind, "move") == 0 || strcmp(kind, "rebalance") == 0;
    fault_describe(&farewell, "%sdibs: job %" PRIu64 " goes on; 'dibs jobs' shows it%s\n",
                   isatty(STDERR_FILENO) ? "\n" : "", report_number(job, "job"),
                   moves ? ", and 'dibs move --cancel' stops it" : "");
    struct sigaction before;
    sigaction(SIGINT, NULL, &before);
    if (before.sa_handler != SIG_IGN)
        sigaction(SIGINT,
                  &(struct sigaction){.sa_handler = say_farewell, .sa_flags = (int)SA_RESETHAND},
                  NULL);
    return before;
}

// A daemon that has restarted gives the same ids to other jobs.
static bool may_be_same_job(const json_t *before, const json_t *now)
{
    const char *kind = report_word(before, "kind");
    uint64_t epoch = report_number(json_object_get(before, "move"), "epoch");
    uint64_t epoch_now = report_number(json_object_get(now, "move"), "epoch");
    if (strcmp(kind, report_word(now, "kind")) != 0)
        return false;
    return epoch != 0 && strcmp(kind, "move") == 0 ? epoch_now == epoch : epoch_now >= epoch;
}

// Whatever goes wrong now, the request was right and its outcome is unknown (P4).
static enum status ask_again(struct report *report, struct fault *fault)
{
    json_auto_t *before = json_incref(report->json);
    struct dibs_request request = {.op = DIBS_JOBS, .job = report_number(before, "job")};
    struct fault cause;
    enum status status = report_fetch(report, &request, &cause);
    if (status == STATUS_OK && may_be_same_job(before, report->json))
        return STATUS_OK;
    return FAIL(fault, STATUS_UNAVAILABLE,
                "lost track of job %" PRIu64 " (%.380s); 'dibs ranges' shows how things stand",
                request.job, status > STATUS_ERR ? cause.text : "the daemon may have restarted");
}

enum status follow_job(struct report *report, struct fault *fault)
{
    struct sigaction before = catch_interrupt(report->json);
    struct progress progress = {0};
    enum status status = STATUS_OK;
    uint64_t pause_ms = FIRST_PAUSE_MS;
    while (status == STATUS_OK &&
           (job_is(report->json, "queued") || job_is(report->json, "running"))) {
        if (isatty(STDERR_FILENO))
            show_progress(&progress, report->json);
        (void)poll(NULL, 0, (int)pause_ms);
        pause_ms = min_u64(2 * pause_ms, LONGEST_PAUSE_MS);
        status = ask_again(report, fault);
    }
    terminal_clear_progress(&progress);
    sigaction(SIGINT, &before, NULL);
    return status;
}
