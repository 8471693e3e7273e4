#include "tools/dibs/import/findings.h"

#include "core/utf8.h"
#include "tools/dibs/output.h"

#include <csv.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unicode/uchar.h>
#include <unistd.h>

static bool is_same_file(const char *path, int fd)
{
    struct stat named;
    struct stat opened;
    return stat(path, &named) == 0 && fstat(fd, &opened) == 0 && S_ISREG(named.st_mode) &&
           named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

enum status findings_open(struct findings *findings, const char *path, const struct lines *input,
                          struct fault *fault)
{
    findings->label = input->label;
    if (!path)
        return STATUS_OK;
    if (is_same_file(path, input->fd))
        return FAIL(fault, STATUS_ERR, "--report would overwrite the file that is being read");
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (fd < 0)
        return FAIL(fault, STATUS_ERR, "cannot write '%.300s': %m", path);
    findings->file = output_must(fdopen(fd, "w"));
    const char *ending = strrchr(path, '.');
    findings->as_json = ending && (strcmp(ending, ".jsonl") == 0 || strcmp(ending, ".json") == 0);
    // Without the mark, Excel reads UTF-8 as the local code page.
    if (!findings->as_json)
        (void)fputs("\uFEFFline,result,namespace,name,owner,first_line,message\r\n",
                    findings->file);
    return STATUS_OK;
}

static const char *result_of(const struct entry *entry)
{
    return entry->outcome == OUTCOME_CONFLICT ? "conflict" : "refused";
}

static struct text message_of(const struct entry *entry, struct fault *sentence)
{
    if (entry->outcome == OUTCOME_REFUSED)
        return entry_text(entry, ENTRY_MESSAGE);
    if (entry->twin.line != 0)
        fault_describe(sentence, "line %" PRIu64 " has the same name, for another owner",
                       entry->twin.line);
    else
        fault_describe(sentence, "the name %s", output_refusal(entry->reason));
    return text_of(sentence->text);
}

static void print_quoted(const char *before, struct text text)
{
    (void)fprintf(stderr, "%s'", before);
    output_text(stderr, text);
    (void)fputc('\'', stderr);
}

static void print_sentence(const char *label, const struct entry *entry, struct text message)
{
    (void)fputs("dibs: ", stderr);
    output_text(stderr, text_of(label));
    (void)fprintf(stderr, ":%" PRIu64 ": %s:", entry->line, result_of(entry));
    if (entry_text(entry, ENTRY_NAME).length + entry_text(entry, ENTRY_OWNER).length > 0) {
        print_quoted(" ", entry_text(entry, ENTRY_NAME));
        print_quoted(" for ", entry_text(entry, ENTRY_OWNER));
        (void)fputc(':', stderr);
    }
    (void)fputc(' ', stderr);
    output_text(stderr, message);
    (void)fputc('\n', stderr);
}

// A spreadsheet takes a cell that starts with anything but a letter for a formula, a number or a
// date, even between quotes. The apostrophe keeps it text.
static void write_cell(FILE *file, struct text text)
{
    char *shown;
    size_t length;
    FILE *memory = output_must(open_memstream(&shown, &length));
    int32_t at = 0;
    if (text.length > 0 && !u_isalpha(utf8_next(text, &at)))
        (void)fputc('\'', memory);
    output_text(memory, text);
    (void)fclose(memory);
    csv_fwrite(file, output_must(shown), length);
    free(shown);
}

static void write_csv(FILE *file, const struct entry *entry, struct text message)
{
    (void)fprintf(file, "%" PRIu64 ",%s,", entry->line, result_of(entry));
    for (enum entry_part part = 0; part <= ENTRY_OWNER; part++) {
        write_cell(file, entry_text(entry, part));
        (void)fputc(',', file);
    }
    if (entry->twin.line != 0)
        (void)fprintf(file, "%" PRIu64, entry->twin.line);
    (void)fputc(',', file);
    write_cell(file, message);
    (void)fputs("\r\n", file);
}

static void write_json(FILE *file, const struct entry *entry, struct text message)
{
    json_t *object = json_pack("{sI ss so* ss*}", "line", (json_int_t)entry->line, "result",
                               result_of(entry), "first_line",
                               entry->twin.line ? json_integer((json_int_t)entry->twin.line) : NULL,
                               "reason", entry->reason ? dibs_reason_word(entry->reason) : NULL);
    output_set_text(object, "namespace", entry_text(entry, ENTRY_NAMESPACE));
    output_set_text(object, "name", entry_text(entry, ENTRY_NAME));
    output_set_text(object, "owner", entry_text(entry, ENTRY_OWNER));
    json_object_set_new(object, "message", output_json_text(message));
    output_json_to(file, object);
}

void findings_add(const struct findings *findings, const struct entry *entry)
{
    struct fault sentence;
    struct text message = message_of(entry, &sentence);
    if (!findings->file)
        print_sentence(findings->label, entry, message);
    else if (findings->as_json)
        write_json(findings->file, entry, message);
    else
        write_csv(findings->file, entry, message);
}

enum status findings_close(struct findings *findings, struct fault *fault)
{
    if (!findings->file)
        return STATUS_OK;
    bool failed = ferror(findings->file);
    failed |= fclose(findings->file) != 0;
    findings->file = NULL;
    return failed ? FAIL(fault, STATUS_IO, "cannot write the report: %m") : STATUS_OK;
}
