#include "tools/dibs/import/header.h"

// Gives the first column that is needed and missing, or COLUMN_END. Sets `twice` likewise.
static enum column place(struct header *header, const struct columns *columns,
                         const struct cells *cells, enum column *twice)
{
    enum column missing = *twice = COLUMN_END;
    header->width = cells->count;
    for (enum column column = COLUMN_END; column-- > 0;) {
        header->places[column] = SIZE_MAX;
        for (size_t i = 0; i < cells->count; i++) {
            if (!columns_match(columns, column, lines_trim(cells->at[i])))
                continue;
            if (header->places[column] != SIZE_MAX && columns_always_read(columns, column))
                *twice = column;
            header->places[column] = i;
        }
        if (header->places[column] == SIZE_MAX && columns_need(columns, column))
            missing = column;
    }
    return missing;
}

static enum status check(const struct columns *columns, enum column missing, enum column twice,
                         struct fault *fault)
{
    if (missing != COLUMN_END)
        return FAIL(fault, STATUS_ERR, "no column is called '%.100s'",
                    columns->titles[missing].bytes);
    if (twice != COLUMN_END)
        return FAIL(fault, STATUS_ERR, "two columns are called '%.100s'; rename one",
                    columns->titles[twice].bytes);
    return STATUS_OK;
}

static enum status ambiguous(char one, char other, struct fault *fault)
{
    return FAIL(fault, STATUS_ERR,
                "the columns could be divided by '%c' or by '%c'; give --delimiter", one, other);
}

static bool cut_with(struct cells *cells, struct cell_style style, struct text line)
{
    cells_start(cells, style);
    return cells_cut(cells, line) == CUT_WHOLE;
}

// Only a header such as "name, owner" shows that the blanks in the rows are layout too.
static bool is_padded(struct text line, char delimiter)
{
    return memmem(line.bytes, line.length, (char[]){delimiter, ' '}, 2) ||
           memmem(line.bytes, line.length, (char[]){' ', delimiter}, 2);
}

enum status header_find(struct header *header, const struct columns *columns, struct cells *cells,
                        struct text line, const char *delimiters, struct fault *fault)
{
    for (; *delimiters; delimiters++) {
        struct header found = {
            .style = {*delimiters, header->style.escaped, is_padded(line, *delimiters)}};
        if (!cut_with(cells, found.style, line))
            continue;
        enum column twice;
        enum column missing = place(&found, columns, cells, &twice);
        if (missing <= COLUMN_OWNER)
            continue;
        if (header->width > 0)
            return ambiguous(header->style.delimiter, *delimiters, fault);
        TRY(check(columns, missing, twice, fault));
        *header = found;
    }
    return STATUS_OK;
}

enum status header_assume(struct header *header, const struct columns *columns, struct cells *cells,
                          struct text line, const char *delimiters, const char *titles,
                          struct fault *fault)
{
    if (!cut_with(cells, (struct cell_style){.delimiter = ','}, text_of(titles)))
        return FAIL(fault, STATUS_ERR, "--columns takes titles between commas");
    enum column twice;
    enum column missing = place(header, columns, cells, &twice);
    TRY(check(columns, missing, twice, fault));
    if (strlen(delimiters) == 1) {
        header->style.delimiter = *delimiters;
        return STATUS_OK;
    }
    for (struct cell_style style = header->style; (style.delimiter = *delimiters++);) {
        if (!cut_with(cells, style, line) || cells->count != header->width)
            continue;
        if (header->style.delimiter)
            return ambiguous(header->style.delimiter, style.delimiter, fault);
        header->style = style;
    }
    if (!header->style.delimiter)
        return FAIL(fault, STATUS_ERR,
                    "the first row does not have the %zu cells of --columns; check that, or give "
                    "--delimiter",
                    header->width);
    return STATUS_OK;
}
