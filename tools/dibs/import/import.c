// `import` and `erase --file`: a request for each row of a table, with a fixed number under way.
#include "tools/dibs/feed.h"
#include "tools/dibs/help.h"
#include "tools/dibs/import/findings.h"
#include "tools/dibs/import/reader.h"
#include "tools/dibs/import/spool.h"
#include "tools/dibs/verbs.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    WINDOW = DIBS_DEFAULT_QUEUE,
};

static const char *const import_words[OUTCOME_END] = {"imported", "unchanged", "conflicts",
                                                      "refused", "unanswered"};
static const char *const erase_words[OUTCOME_END] = {"erased", "absent", NULL, "refused",
                                                     "unanswered"};

struct ticket {
    struct job *job;
    bool ended;
    struct entry entry;
};

// Retries end out of order, but tickets are retired in the order of their lines.
struct job {
    const struct invocation *invocation;
    const char *const *words;
    struct dibs_request request;
    uint64_t retired, sent, filled; // tickets so far
    uint64_t counts[OUTCOME_END];
    uint64_t spaced_line; // the first that has spaces round its name or owner
    struct spool spool;
    struct findings findings;
    struct feed feed;
    struct reader reader;
    struct ticket tickets[WINDOW];
};

static void show_progress(void *context, const char *share)
{
    struct job *job = context;
    const uint64_t *counts = job->counts;
    terminal_show_progress(
        &job->feed.progress, "%s%" PRIu64 " %s, %" PRIu64 " %s, %" PRIu64 " to report", share,
        counts[OUTCOME_CHANGED], job->words[OUTCOME_CHANGED], counts[OUTCOME_UNCHANGED],
        job->words[OUTCOME_UNCHANGED], counts[OUTCOME_CONFLICT] + counts[OUTCOME_REFUSED]);
}

static void stop_for(struct job *job, const struct entry *entry, const struct dibs_reply *reply)
{
    struct fault advice;
    struct text ns = entry_text(entry, ENTRY_NAMESPACE);
    const char *slash = memchr(ns.bytes, '/', ns.length);
    // A namespace's folding is fixed for good, so it is never guessed.
    fault_describe(&advice,
                   "there is no namespace '%.*s'; make it with 'dibs namespace create' and the "
                   "settings that it is to have, then run this again",
                   (int)(slash ? (size_t)(slash - ns.bytes) : ns.length), ns.bytes);
    feed_stop(&job->feed, entry->line, (enum status)reply->status,
              reply->status == DIBS_NONAMESPACE ? advice.text : reply->message);
}

static void take_reply(void *context, const struct dibs_reply *reply)
{
    struct ticket *ticket = context;
    struct entry *entry = &ticket->entry;
    bool erases = ticket->job->request.op == DIBS_ERASE;
    ticket->ended = true;
    entry->digest = reply->digest;
    entry->reason = (uint8_t)reply->reason;
    if (reply->status == DIBS_OK)
        entry->outcome = reply->changed || erases ? OUTCOME_CHANGED : OUTCOME_UNCHANGED;
    else if (erases && (reply->status == DIBS_NO || reply->status == DIBS_BADNAME))
        entry->outcome = OUTCOME_UNCHANGED;
    else if (reply->status == DIBS_NO)
        entry->outcome = OUTCOME_CONFLICT;
    else if (reply->status == DIBS_BADNAME || reply->status == DIBS_ERR)
        entry_refuse(entry, reply->message);
    else
        stop_for(ticket->job, entry, reply);
}

static bool is_finding(const struct entry *entry)
{
    return entry->outcome == OUTCOME_CONFLICT || entry->outcome == OUTCOME_REFUSED;
}

// In a dry run the daemon remembers nothing, so a line that it passed may yet meet an earlier one.
static void retire(struct job *job)
{
    for (; job->retired < job->sent && job->tickets[job->retired % WINDOW].ended; job->retired++) {
        const struct entry *entry = &job->tickets[job->retired % WINDOW].entry;
        bool in_question = job->request.dry_run && entry->outcome == OUTCOME_CHANGED;
        struct fault fault;
        job->counts[entry->outcome]++;
        if (spool_add(&job->spool, entry, is_finding(entry) || in_question, &fault) != STATUS_OK)
            feed_stop(&job->feed, entry->line, STATUS_IO, fault.text);
    }
}

static struct dibs_text part_of(const struct entry *entry, enum entry_part part)
{
    struct text text = entry_text(entry, part);
    return (struct dibs_text){text.bytes, text.length};
}

// False if the client has no room.
static bool send_ticket(struct job *job, struct ticket *ticket)
{
    const struct entry *entry = &ticket->entry;
    struct dibs_request *request = &job->request;
    request->ns = part_of(entry, ENTRY_NAMESPACE);
    request->name = part_of(entry, ENTRY_NAME);
    request->owner = part_of(entry, ENTRY_OWNER);
    if (request->op == DIBS_IMPORT) {
        request->id = entry->id;
        request->until_ms = entry->until_ms;
    }
    return dibs_submit(job->feed.client, request, take_reply, ticket) == DIBS_OK;
}

// Whether the entry is in the namespace of -n, or in one of its tenants.
static bool is_within(const struct entry *entry, const char *ns)
{
    struct text own = entry_text(entry, ENTRY_NAMESPACE);
    size_t length = strlen(ns);
    return own.length >= length && memcmp(own.bytes, ns, length) == 0 &&
           (own.length == length || own.bytes[length] == '/');
}

static bool is_spaced(const struct entry *entry, enum entry_part part)
{
    struct text text = entry_text(entry, part);
    return text.bytes[0] == ' ' || text.bytes[text.length - 1] == ' ';
}

// False if there is no row for now, or the feed has stopped.
static bool fill_ticket(struct job *job, struct ticket *ticket)
{
    struct feed *feed = &job->feed;
    const char *ns = job->invocation->options[OPTION_NAMESPACE];
    struct row row;
    if (feed->stopped == STATUS_OK)
        feed->stopped = reader_next(&job->reader, &feed->lines, &row, &feed->fault);
    if (feed->stopped != STATUS_OK || row.line == 0)
        return false;
    entry_read(&ticket->entry, &row, &job->reader.columns, ns);
    ticket->job = job;
    ticket->ended = ticket->entry.outcome == OUTCOME_REFUSED;
    if (job->spaced_line == 0 && !ticket->ended && !row.is_json &&
        (is_spaced(&ticket->entry, ENTRY_NAME) || is_spaced(&ticket->entry, ENTRY_OWNER)))
        job->spaced_line = row.line;
    if (ns && !ticket->ended && !is_within(&ticket->entry, ns))
        feed_stop(feed, row.line, STATUS_ERR,
                  "it names another namespace than -n does; drop -n, or give --namespace-column '' "
                  "to put every line in that one");
    return feed->stopped == STATUS_OK;
}

static bool submit_rows(void *context)
{
    struct job *job = context;
    for (;; job->sent++) {
        retire(job);
        if (job->sent - job->retired == WINDOW)
            return true;
        struct ticket *ticket = &job->tickets[job->sent % WINDOW];
        if (job->filled == job->sent && !fill_ticket(job, ticket))
            return false;
        job->filled = job->sent + 1;
        if (!ticket->ended && !send_ticket(job, ticket))
            return true;
    }
}

static enum status start(struct job *job, const struct invocation *invocation)
{
    struct feed *feed = &job->feed;
    const char *const *options = invocation->options;
    if (invocation->operand_count != (options[OPTION_FILE] ? 0 : 1))
        return help_wrong_operands(invocation->verb, &feed->fault);
    job->invocation = invocation;
    job->words = invocation->verb->op == OP_ERASE ? erase_words : import_words;
    job->request = (struct dibs_request){
        .op = (enum dibs_op)invocation->verb->op,
        .key = dibs_string(options[OPTION_KEY]),
        .force = options[OPTION_FORCE],
        .dry_run = options[OPTION_DRY_RUN],
    };
    feed->submit = submit_rows;
    feed->show = show_progress;
    feed->context = job;
    feed->lines.encoding = options[OPTION_ENCODING];
    TRY(reader_open(&job->reader, invocation, &feed->fault));
    TRY(feed_open(feed, invocation,
                  options[OPTION_FILE] ? options[OPTION_FILE] : invocation->operands[0]));
    TRY(spool_open(&job->spool, &feed->fault));
    return findings_open(&job->findings, options[OPTION_REPORT], &feed->lines, &feed->fault);
}

static enum status report_findings(struct job *job, struct fault *fault)
{
    TRY(spool_rewind(&job->spool, fault));
    enum status status;
    for (struct entry entry; (status = spool_next(&job->spool, &entry, fault)) == STATUS_OK;) {
        if (entry.outcome == OUTCOME_CHANGED && entry.twin.line != 0) {
            entry.outcome = entry.twin.same_owner ? OUTCOME_UNCHANGED : OUTCOME_CONFLICT;
            entry.reason = DIBS_REASON_CLAIMED;
            job->counts[OUTCOME_CHANGED]--;
            job->counts[entry.outcome]++;
        }
        if (is_finding(&entry))
            findings_add(&job->findings, &entry);
    }
    return status == STATUS_NO ? STATUS_OK : status;
}

static void keep_first_fault(struct feed *feed, enum status status, const struct fault *fault)
{
    if (status != STATUS_OK && feed->stopped == STATUS_OK)
        feed->stopped = FAIL(&feed->fault, status, "%s", fault->text);
}

// Either can be right, and is more often an accident.
static void warn_of_oddities(const struct job *job)
{
    struct fault warning;
    fault_describe(&warning, "spaces round a name or an owner are kept, first in line %" PRIu64,
                   job->spaced_line);
    if (job->spaced_line != 0)
        output_complain(warning.text);
    if (job->feed.stopped == STATUS_OK && job->feed.lines.number == 0)
        output_complain("the file is empty");
}

static enum exit_code finish(struct job *job)
{
    struct feed *feed = &job->feed;
    struct fault fault;
    retire(job);
    keep_first_fault(feed, report_findings(job, &fault), &fault);
    keep_first_fault(feed, findings_close(&job->findings, &fault), &fault);
    warn_of_oddities(job);

    json_t *totals = json_object();
    for (size_t i = 0; i < OUTCOME_END; i++)
        if (job->words[i] && (i != OUTCOME_UNANSWERED || job->counts[i] > 0))
            json_object_set_new(totals, job->words[i], json_integer((json_int_t)job->counts[i]));
    if (job->request.dry_run)
        json_object_set_new(totals, "dry_run", json_true());
    return feed_conclude(feed, job->invocation, totals, job->counts[OUTCOME_REFUSED],
                         job->counts[OUTCOME_CONFLICT]);
}

enum exit_code verb_import(const struct invocation *invocation)
{
    struct job *job = output_must(calloc(1, sizeof *job));
    enum status status = start(job, invocation);
    if (status == STATUS_OK)
        feed_run(&job->feed);
    enum exit_code code =
        status == STATUS_OK ? finish(job) : output_error(invocation, status, job->feed.fault.text);
    feed_close(&job->feed);
    spool_close(&job->spool);
    reader_close(&job->reader);
    free(job);
    return code;
}
