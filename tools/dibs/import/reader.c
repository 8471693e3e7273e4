#include "tools/dibs/import/reader.h"

#include <inttypes.h>

enum {
    MOST_LINES_ABOVE = 50,
};

static const struct {
    const char *word;
    const char *delimiters;
} formats[] = {
    [FORMAT_UNKNOWN] = {"", ",;\t|"}, [FORMAT_CSV] = {"csv", ",;\t|"}, [FORMAT_TSV] = {"tsv", "\t"},
    [FORMAT_COPY] = {"copy", "\t"},   [FORMAT_JSONL] = {"jsonl", ""},
};

enum status reader_open(struct reader *reader, const struct invocation *invocation,
                        struct fault *fault)
{
    const char *format = invocation->options[OPTION_FORMAT];
    while (format && strcmp(format, formats[reader->format].word) != 0)
        if (reader->format++ == FORMAT_JSONL)
            return FAIL(fault, STATUS_ERR, "--format must be csv, tsv, copy or jsonl");
    const char *delimiter = invocation->options[OPTION_DELIMITER];
    if (delimiter && (strcmp(delimiter, "tab") == 0 || strcmp(delimiter, "\\t") == 0))
        delimiter = "\t";
    if (delimiter && (strlen(delimiter) != 1 || strchr("\"\\\r\n", *delimiter)))
        return FAIL(fault, STATUS_ERR, "--delimiter must be one character, such as ';', or tab");
    stpcpy(reader->delimiters, delimiter ? delimiter : formats[reader->format].delimiters);
    reader->header.style.escaped = reader->format == FORMAT_COPY;
    reader->titles = invocation->options[OPTION_COLUMNS];
    columns_choose(&reader->columns, invocation);
    return STATUS_OK;
}

static bool starts_with(struct text text, struct text start)
{
    return text.length >= start.length && text_equal(text_take(&text, start.length), start);
}

// What a first line says of a file in which no header is found.
static const char *advice_for(struct text line)
{
    if (starts_with(line, TEXT("PK\x03\x04")) || starts_with(line, TEXT("\xd0\xcf\x11\xe0")))
        return "this is a workbook or an archive, so save it as CSV";
    if (starts_with(line, TEXT("\x1f\x8b")))
        return "this is compressed, so pipe it in through zcat";
    if (starts_with(line, TEXT("[")))
        return "if this is a JSON array, put an object on each line with jq -c '.[]'";
    const char *flaw = lines_flaw(line);
    return flaw ? flaw
                : "name them with --name-column and --owner-column, or give --columns if there is "
                  "no header";
}

static enum status pass_title(struct reader *reader, struct text line)
{
    char excerpt[TEXT_EXCERPT_SIZE];
    if (reader->lines_above++ == 0)
        fault_describe(&reader->no_header,
                       "found no header with the columns '%.60s' and '%.60s' (the file starts "
                       "'%s'); %s",
                       reader->columns.titles[COLUMN_NAME].bytes,
                       reader->columns.titles[COLUMN_OWNER].bytes, text_excerpt(line, excerpt),
                       advice_for(line));
    return reader->lines_above > MOST_LINES_ABOVE ? STATUS_ERR : STATUS_OK;
}

// Takes a line that is not blank, while the kind of file is not yet known.
static enum status find_layout(struct reader *reader, struct text line, struct fault *fault)
{
    struct header *header = &reader->header;
    if (reader->format == FORMAT_UNKNOWN && !reader->titles && reader->lines_above == 0 &&
        starts_with(lines_trim(line), TEXT("{")) && !memchr(line.bytes, '\0', line.length)) {
        reader->format = FORMAT_JSONL;
        return STATUS_OK;
    }
    if (reader->titles)
        TRY(header_assume(header, &reader->columns, &reader->cells, line, reader->delimiters,
                          reader->titles, fault));
    else
        TRY(header_find(header, &reader->columns, &reader->cells, line, reader->delimiters, fault));
    if (header->width > 0)
        cells_start(&reader->cells, header->style);
    else if (pass_title(reader, line) != STATUS_OK)
        return FAIL(fault, STATUS_ERR, "%s", reader->no_header.text);
    return STATUS_OK;
}

static bool is_empty(const struct cells *cells)
{
    for (size_t i = 0; i < cells->count; i++)
        if (lines_trim(cells->at[i]).length > 0)
            return false;
    return true;
}

// Files that were joined end to end have it more than once.
static bool is_header(const struct reader *reader, const struct row *row)
{
    return columns_match(&reader->columns, COLUMN_NAME, row->cells[COLUMN_NAME]) &&
           columns_match(&reader->columns, COLUMN_OWNER, row->cells[COLUMN_OWNER]);
}

// Databases escape with backslashes between tabs, and spreadsheets do not.
static bool may_be_escaped(const struct reader *reader, enum column column, struct text cell)
{
    return reader->format == FORMAT_UNKNOWN && reader->header.style.delimiter == '\t' &&
           columns_always_read(&reader->columns, column) && memchr(cell.bytes, '\\', cell.length);
}

// False if the row says nothing.
static bool pick_cells(struct reader *reader, struct row *row)
{
    const struct cells *cells = &reader->cells;
    if (is_empty(cells))
        return false;
    for (enum column column = 0; column < COLUMN_END; column++) {
        if (reader->header.places[column] >= cells->count)
            continue;
        row->cells[column] = cells->at[reader->header.places[column]];
        if (may_be_escaped(reader, column, row->cells[column]))
            row->flaw = "its backslash is an escape with --format copy, and itself with --format "
                        "tsv; give one of them";
    }
    // A cell too many or too few may have shifted the others.
    if (cells->count != reader->header.width) {
        fault_describe(&reader->flaw, "the row has %zu cells, not %zu", cells->count,
                       reader->header.width);
        row->flaw = reader->flaw.text;
    }
    return !is_header(reader, row);
}

static enum status unclosed(const struct reader *reader, struct fault *fault)
{
    return FAIL(fault, STATUS_ERR,
                "a quote in line %" PRIu64 " is not closed, so the rows after it cannot be told "
                "apart",
                reader->row_line);
}

static enum status read_cells(struct reader *reader, const struct line *line, struct row *row,
                              struct fault *fault)
{
    if (!reader->cells.open)
        reader->row_line = line->number;
    enum cut cut = line->flaw ? CUT_TOO_LONG : cells_cut(&reader->cells, line->text);
    if (cut > CUT_OPEN && reader->row_line != line->number)
        return unclosed(reader, fault);
    // Such a line may have opened a quote.
    if (cut == CUT_TOO_LONG)
        return FAIL(fault, STATUS_ERR, "line %" PRIu64 " is over 1 MiB, or has over %d cells",
                    line->number, CELLS_MOST);
    if (cut == CUT_STRAY_QUOTE)
        row->flaw = "the row has a stray quote; quote the whole cell and double the quotes in it, "
                    "or give --format copy if nothing in the file is quoted";
    if (row->flaw || (cut == CUT_WHOLE && pick_cells(reader, row)))
        row->line = reader->row_line;
    return STATUS_OK;
}

static enum status read_line(struct reader *reader, const struct line *line, struct row *row,
                             struct fault *fault)
{
    if (!reader->cells.open || reader->header.width == 0) {
        struct text trimmed = lines_trim(line->text);
        bool ends_copy = reader->format == FORMAT_COPY && text_equal(trimmed, TEXT("\\."));
        if (trimmed.length == 0 || ends_copy)
            return STATUS_OK;
    }
    if (reader->format != FORMAT_JSONL && reader->header.width == 0) {
        TRY(find_layout(reader, line->text, fault));
        if (reader->format != FORMAT_JSONL && !reader->titles)
            return STATUS_OK;
    }
    if (reader->format != FORMAT_JSONL)
        return read_cells(reader, line, row, fault);
    row->line = line->number;
    row->flaw = line->flaw;
    if (!line->flaw)
        objects_read(&reader->objects, &reader->columns, line->text, row);
    return STATUS_OK;
}

enum status reader_next(struct reader *reader, struct lines *lines, struct row *row,
                        struct fault *fault)
{
    for (struct line line;;) {
        *row = (struct row){0};
        if (!lines_take(lines, &line))
            break;
        TRY(read_line(reader, &line, row, fault));
        if (row->line != 0)
            return STATUS_OK;
    }
    if (lines->ended && reader->header.width == 0 && reader->lines_above > 0)
        return FAIL(fault, STATUS_ERR, "%s", reader->no_header.text);
    return lines->ended && reader->cells.open ? unclosed(reader, fault) : STATUS_OK;
}

void reader_close(struct reader *reader)
{
    cells_close(&reader->cells);
    objects_close(&reader->objects);
}
