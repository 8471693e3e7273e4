// `claim --file`: one event loop over the file and the client, with a fixed number of lines
// between.
#include "tools/dibs/help.h"
#include "tools/dibs/lines.h"
#include "tools/dibs/output.h"
#include "tools/dibs/table.h"
#include "tools/dibs/terminal.h"
#include "tools/dibs/verbs.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    PROGRESS_EVERY_MS = 100,
};

enum result {
    RESULT_GRANTED,
    RESULT_TAKEN,
    RESULT_REFUSED,
    RESULT_UNANSWERED,
    RESULT_END,
};

static const char *const result_words[RESULT_END] = {"granted", "taken", "refused", "unanswered"};

// A line that awaits its answer. Retries end out of order, so spare ones are kept in a list.
struct ticket {
    struct job *job;
    struct ticket *next_spare;
    uint64_t number;
    size_t length;
    char name[LIMIT_SPELLING];
};

struct job {
    const struct invocation *invocation;
    struct dibs *client;
    struct dibs_request request;
    struct ticket *spare;
    struct ticket *held; // one that the client had no room for
    uint64_t counts[RESULT_END];
    enum status stopped; // why no more lines are sent, or STATUS_OK
    struct fault fault;
    bool shows_progress; // on a terminal that no names are typed or listed on
    struct progress progress;
    uint64_t progress_tick;
    off_t size; // of the file; 0 if not known
    struct lines lines;
    struct ticket tickets[DIBS_DEFAULT_QUEUE];
};

static void show_progress(struct job *job)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    uint64_t tick = (uint64_t)(now.tv_sec * 1000 + now.tv_nsec / 1000000) / PROGRESS_EVERY_MS;
    if (tick == job->progress_tick)
        return;
    job->progress_tick = tick;
    char share[sizeof "-2147483648% read: "] = "";
    if (job->size > 0)
        (void)snprintf(share, sizeof share,
                       "%3d%% read: ", (int)(lseek(job->lines.fd, 0, SEEK_CUR) * 100 / job->size));
    terminal_show_progress(
        &job->progress, "%s%" PRIu64 " granted, %" PRIu64 " taken, %" PRIu64 " refused", share,
        job->counts[RESULT_GRANTED], job->counts[RESULT_TAKEN], job->counts[RESULT_REFUSED]);
}

static void print_each(const struct job *job, const struct line *line, enum result result,
                       uint64_t id)
{
    if (!job->invocation->options[OPTION_JSON]) {
        printf("%" PRIu64 "\t%s\t", line->number, result_words[result]);
        if (id)
            printf("%" PRIu64, id);
        printf("%s\t", id ? "" : "-");
        output_text(stdout, line->text);
        putchar('\n');
        return;
    }
    json_t *object = json_pack("{sI ss so* ss*}", "line", (json_int_t)line->number, "result",
                               result_words[result], "id", id ? output_json_id(id) : NULL,
                               "message", line->flaw);
    output_set_text(object, "name", line->text);
    output_json(object);
}

static void record(struct job *job, const struct line *line, enum result result, uint64_t id)
{
    job->counts[result]++;
    if (result == RESULT_REFUSED) {
        terminal_clear_progress(&job->progress);
        (void)fputs("dibs: ", stderr);
        output_text(stderr, text_of(job->lines.label));
        (void)fprintf(stderr, ":%" PRIu64 ": '", line->number);
        output_text(stderr, line->text);
        (void)fputs("': ", stderr);
        output_text(stderr, text_of(line->flaw));
        (void)fputc('\n', stderr);
    }
    if (job->invocation->options[OPTION_EACH])
        print_each(job, line, result, id);
}

// A bad name spoils one line. Any other error would meet the lines to come as well.
static void take_reply(void *context, const struct dibs_reply *reply)
{
    struct ticket *ticket = context;
    struct job *job = ticket->job;
    struct line line = {ticket->number, {ticket->name, ticket->length}, NULL};
    enum result result = reply->status == DIBS_OK ? RESULT_GRANTED : RESULT_TAKEN;
    if (reply->status > DIBS_NO) {
        result = reply->status == DIBS_BADNAME ? RESULT_REFUSED : RESULT_UNANSWERED;
        line.flaw = reply->message;
    }
    if (result == RESULT_UNANSWERED && job->stopped == STATUS_OK)
        job->stopped = FAIL(&job->fault, (enum status)reply->status,
                            "stopped at line %" PRIu64 ": %s%s", line.number, reply->message,
                            reply->status >= DIBS_TRYAGAIN ? "; it is safe to run this again" : "");
    record(job, &line, result, reply->id);
    ticket->next_spare = job->spare;
    job->spare = ticket;
}

static void hold(struct job *job, const struct line *line)
{
    struct ticket *ticket = job->spare;
    job->spare = ticket->next_spare;
    ticket->number = line->number;
    ticket->length = line->text.length;
    text_copy(ticket->name, line->text);
    job->held = ticket;
}

// Submits lines until the client is full, which gives true, or more must be read.
static bool submit_lines(struct job *job)
{
    for (struct line line;;) {
        if (job->held) {
            job->request.name = (struct dibs_text){job->held->name, job->held->length};
            // An argument is too short to make the request too large, so only DIBS_FULL is left.
            if (dibs_submit(job->client, &job->request, take_reply, job->held) != DIBS_OK)
                return true;
            job->held = NULL;
        }
        if (!job->spare || !lines_next(&job->lines, &line))
            return !job->spare;
        if (line.flaw)
            record(job, &line, RESULT_REFUSED, 0);
        else
            hold(job, &line);
    }
}

// The file is polled too, so that a slow pipe holds up no line that has already come.
static void wait_and_read(struct job *job, bool wants_input)
{
    struct pollfd watched[] = {
        {.fd = dibs_fd(job->client), .events = POLLIN},
        {.fd = wants_input ? job->lines.fd : -1, .events = POLLIN},
    };
    int timeout_ms = dibs_timeout_ms(job->client);
    if (job->shows_progress && (timeout_ms < 0 || timeout_ms > PROGRESS_EVERY_MS))
        timeout_ms = PROGRESS_EVERY_MS;
    if (poll(watched, COUNT_OF(watched), timeout_ms) > 0 && watched[1].revents)
        job->stopped = lines_read(&job->lines, &job->fault);
}

static void run(struct job *job)
{
    for (;;) {
        if (fflush(stdout) != 0 && job->stopped == STATUS_OK)
            job->stopped =
                FAIL(&job->fault, STATUS_IO, "stopped early, for want of an output (%m)");
        bool going = job->stopped == STATUS_OK;
        bool full = going && submit_lines(job);
        bool wants_input = going && !full && !job->lines.ended;
        if (!wants_input && !full && dibs_unfinished(job->client) == 0)
            break;
        if (job->shows_progress)
            show_progress(job);
        wait_and_read(job, wants_input);
        dibs_process(job->client);
    }
    terminal_clear_progress(&job->progress);
}

static enum status start(struct job *job, const struct invocation *invocation)
{
    const char *path = invocation->options[OPTION_FILE];
    if (invocation->operand_count != 1)
        return help_wrong_operands(invocation->verb, &job->fault);
    TRY(lines_open(&job->lines, path, &job->fault));

    job->invocation = invocation;
    struct stat file;
    job->size = fstat(job->lines.fd, &file) == 0 && S_ISREG(file.st_mode) ? file.st_size : 0;
    job->shows_progress = isatty(STDERR_FILENO) && !isatty(job->lines.fd) &&
                          !(invocation->options[OPTION_EACH] && isatty(STDOUT_FILENO));
    job->request = (struct dibs_request){
        .op = DIBS_CLAIM,
        .ns = dibs_string(invocation->options[OPTION_NAMESPACE]),
        .owner = dibs_string(invocation->operands[0]),
        .key = dibs_string(invocation->options[OPTION_KEY]),
        .force = invocation->options[OPTION_FORCE],
    };
    for (size_t i = 0; i < COUNT_OF(job->tickets); i++) {
        job->tickets[i].job = job;
        job->tickets[i].next_spare = job->spare;
        job->spare = &job->tickets[i];
    }
    return invocation_connect(invocation, FILE_TIMEOUT, &job->client, &job->fault);
}

static enum exit_code report(const struct job *job)
{
    const struct invocation *invocation = job->invocation;
    json_t *totals = json_object();
    for (size_t i = 0; i < RESULT_END; i++)
        if (i != RESULT_UNANSWERED || job->stopped != STATUS_OK)
            json_object_set_new(totals, result_words[i], json_integer((json_int_t)job->counts[i]));
    if (job->stopped != STATUS_OK && invocation->options[OPTION_JSON])
        output_set_error(totals, job->stopped, job->fault.text);
    if (invocation->options[OPTION_EACH] && !invocation->options[OPTION_JSON])
        json_decref(totals); // it would spoil the columns
    else
        table_or_json(invocation, totals);

    if (job->stopped != STATUS_OK) {
        output_complain(job->fault.text);
        return output_exit_code(job->stopped);
    }
    if (job->counts[RESULT_REFUSED] > 0)
        return EXIT_WRONG;
    return job->counts[RESULT_TAKEN] > 0 ? EXIT_NO : EXIT_YES;
}

enum exit_code verb_claim_file(const struct invocation *invocation)
{
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        return output_error(invocation, STATUS_TRYAGAIN, "out of memory");
    enum status status = start(job, invocation);
    if (status == STATUS_OK)
        run(job);
    enum exit_code code =
        status == STATUS_OK ? report(job) : output_error(invocation, status, job->fault.text);
    dibs_close(job->client);
    lines_close(&job->lines);
    free(job);
    return code;
}
