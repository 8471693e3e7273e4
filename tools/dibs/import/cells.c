#include "tools/dibs/import/cells.h"

// libcsv would trim a name's spaces, and take a tab between cells for a blank.
static int is_never_blank(unsigned char byte)
{
    (void)byte;
    return 0;
}

static int is_space(unsigned char byte)
{
    return byte == ' ';
}

void cells_start(struct cells *cells, struct cell_style style)
{
    cells_close(cells);
    cells->style = style;
    cells->open = false;
    csv_init(&cells->parser, CSV_STRICT);
    csv_set_delim(&cells->parser, (unsigned char)style.delimiter);
    csv_set_space_func(&cells->parser, style.padded ? is_space : is_never_blank);
    csv_set_blk_size(&cells->parser, LINES_CHUNK);
}

static void add(struct cells *cells, struct text cell)
{
    if (cells->count < CELLS_MOST)
        cells->at[cells->count] = cell;
    cells->count++;
}

static void take_cell(void *bytes, size_t length, void *context)
{
    struct cells *cells = context;
    char *copy = cells->bytes + cells->used;
    if (length > 0)
        memcpy(copy, bytes, length);
    cells->used += length;
    add(cells, (struct text){copy, length});
}

static void end_row(int terminator, void *context)
{
    (void)terminator;
    ((struct cells *)context)->open = false;
}

static bool parse(struct cells *cells, struct text text)
{
    return csv_parse(&cells->parser, text.bytes, text.length, take_cell, end_row, cells) ==
           text.length;
}

static enum cut cut_quoted(struct cells *cells, struct text line)
{
    cells->open = true;
    if (!parse(cells, line) || !parse(cells, TEXT("\n")))
        return CUT_STRAY_QUOTE;
    return cells->open ? CUT_OPEN : CUT_WHOLE;
}

// Most lines have no quote, and need neither a parser nor a copy.
static enum cut cut_plain(struct cells *cells, struct text line)
{
    for (const char *end; (end = memchr(line.bytes, cells->style.delimiter, line.length));) {
        add(cells, text_take(&line, (size_t)(end - line.bytes)));
        text_take(&line, 1);
    }
    add(cells, line);
    return CUT_WHOLE;
}

// COPY TO never writes the octal and hexadecimal escapes that COPY FROM reads.
static char unescape(char letter)
{
    static const char letters[] = "bfnrtv";
    const char *found = memchr(letters, letter, sizeof letters - 1);
    if (found)
        return "\b\f\n\r\t\v"[found - letters];
    return letter;
}

// \N is NULL, which reads as an empty cell.
static enum cut cut_escaped(struct cells *cells, struct text line)
{
    char *start = cells->bytes;
    char *end = start;
    for (size_t i = 0; i < line.length; i++) {
        if (line.bytes[i] == cells->style.delimiter) {
            add(cells, text_between(start, end));
            start = end;
        } else if (line.bytes[i] != '\\' || i + 1 == line.length) {
            *end++ = line.bytes[i];
        } else if (line.bytes[++i] != 'N') {
            *end++ = unescape(line.bytes[i]);
        }
    }
    add(cells, text_between(start, end));
    return CUT_WHOLE;
}

enum cut cells_cut(struct cells *cells, struct text line)
{
    if (!cells->open)
        cells->count = cells->used = cells->size = 0;
    cells->size += line.length + 1;
    enum cut cut;
    if (cells->size > sizeof cells->bytes)
        cut = CUT_TOO_LONG;
    else if (cells->style.escaped)
        cut = cut_escaped(cells, line);
    else if (cells->open || cells->style.padded || memchr(line.bytes, '"', line.length))
        cut = cut_quoted(cells, line);
    else
        cut = cut_plain(cells, line);
    if (cells->count > CELLS_MOST)
        cut = CUT_TOO_LONG;
    if (cut > CUT_OPEN)
        cells_start(cells, cells->style);
    return cut;
}

void cells_close(struct cells *cells)
{
    csv_free(&cells->parser);
}
