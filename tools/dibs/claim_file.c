// `claim --file`: a request for each line, with a fixed number under way.
#include "tools/dibs/feed.h"
#include "tools/dibs/help.h"
#include "tools/dibs/verbs.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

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
    struct dibs_request request;
    struct ticket *spare;
    struct ticket *held; // one that the client had no room for
    uint64_t counts[RESULT_END];
    struct feed feed;
    struct ticket tickets[DIBS_DEFAULT_QUEUE];
};

static void show_progress(void *context, const char *share)
{
    struct job *job = context;
    terminal_show_progress(
        &job->feed.progress, "%s%" PRIu64 " granted, %" PRIu64 " taken, %" PRIu64 " refused", share,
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
        terminal_clear_progress(&job->feed.progress);
        (void)fputs("dibs: ", stderr);
        output_text(stderr, text_of(job->feed.lines.label));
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
    if (result == RESULT_UNANSWERED)
        feed_stop(&job->feed, line.number, (enum status)reply->status, reply->message);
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

static bool submit_lines(void *context)
{
    struct job *job = context;
    for (struct line line;;) {
        if (job->held) {
            job->request.name = (struct dibs_text){job->held->name, job->held->length};
            // An argument is too short to make the request too large, so only DIBS_FULL is left.
            if (dibs_submit(job->feed.client, &job->request, take_reply, job->held) != DIBS_OK)
                return true;
            job->held = NULL;
        }
        if (!job->spare || !lines_next(&job->feed.lines, &line))
            return !job->spare;
        if (line.flaw)
            record(job, &line, RESULT_REFUSED, 0);
        else
            hold(job, &line);
    }
}

static enum status start(struct job *job, const struct invocation *invocation)
{
    struct feed *feed = &job->feed;
    if (invocation->operand_count != 1)
        return help_wrong_operands(invocation->verb, &feed->fault);
    TRY(feed_open(feed, invocation, invocation->options[OPTION_FILE]));
    feed->shows_progress &= !(invocation->options[OPTION_EACH] && isatty(STDOUT_FILENO));
    feed->submit = submit_lines;
    feed->show = show_progress;
    feed->context = job;
    job->invocation = invocation;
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
    return STATUS_OK;
}

static enum exit_code report(const struct job *job)
{
    const struct invocation *invocation = job->invocation;
    json_t *totals = json_object();
    for (size_t i = 0; i < RESULT_END; i++)
        if (i != RESULT_UNANSWERED || job->feed.stopped != STATUS_OK)
            json_object_set_new(totals, result_words[i], json_integer((json_int_t)job->counts[i]));
    if (invocation->options[OPTION_EACH] && !invocation->options[OPTION_JSON]) {
        json_decref(totals); // they would spoil the columns
        totals = NULL;
    }
    return feed_conclude(&job->feed, invocation, totals, job->counts[RESULT_REFUSED],
                         job->counts[RESULT_TAKEN]);
}

enum exit_code verb_claim_file(const struct invocation *invocation)
{
    struct job *job = calloc(1, sizeof *job);
    if (!job)
        return output_error(invocation, STATUS_TRYAGAIN, "out of memory");
    enum status status = start(job, invocation);
    if (status == STATUS_OK)
        feed_run(&job->feed);
    enum exit_code code =
        status == STATUS_OK ? report(job) : output_error(invocation, status, job->feed.fault.text);
    feed_close(&job->feed);
    free(job);
    return code;
}
