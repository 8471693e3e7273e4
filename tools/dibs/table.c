#include "tools/dibs/table.h"

#include <stdlib.h>

enum {
    LEAST_KEY_WIDTH = 12,
    GAP = 2,
};

static void print_scalar(FILE *to, const json_t *value)
{
    if (json_is_string(value))
        output_text(to, (struct text){json_string_value(value), json_string_length(value)});
    else if (!value || json_is_null(value))
        (void)fputc('-', to);
    else
        json_dumpf(value, to, JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_COMPACT);
}

static void print_value(FILE *to, const json_t *value)
{
    if (json_array_size(value) == 0)
        print_scalar(to, json_is_array(value) ? NULL : value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        (void)fputs(i > 0 ? "," : "", to);
        print_scalar(to, json_array_get(value, i));
    }
}

static void pad(FILE *to, size_t count)
{
    (void)fprintf(to, "%*s", (int)count, "");
}

// An object shares one line, as key=value.
static void print_line(const char *key, size_t width, json_t *value)
{
    output_text(stdout, text_of(key));
    pad(stdout, width - strlen(key) + GAP);
    const char *gap = "";
    const char *name;
    json_t *member;
    json_object_foreach(value, name, member)
    {
        printf("%s", gap);
        output_text(stdout, text_of(name));
        putchar('=');
        print_value(stdout, member);
        gap = " ";
    }
    if (!json_is_object(value))
        print_value(stdout, value);
    putchar('\n');
}

void table_of_keys(json_t *object)
{
    size_t width = LEAST_KEY_WIDTH;
    const char *key;
    json_t *value;
    json_object_foreach(object, key, value)
    {
        width = max_u64(width, strlen(key));
    }
    json_object_foreach(object, key, value)
    {
        if (!json_is_object(json_array_get(value, 0))) {
            print_line(key, width, value);
            continue;
        }
        for (size_t i = 0; i < json_array_size(value); i++)
            print_line(i == 0 ? key : "", width, json_array_get(value, i));
    }
    json_decref(object);
}

static size_t width_of(const json_t *value)
{
    char *printed = NULL;
    size_t length = 0;
    FILE *to = output_must(open_memstream(&printed, &length));
    print_value(to, value);
    (void)fclose(to);
    size_t width = output_take_columns(&(struct text){printed, length}, SIZE_MAX);
    free(printed);
    return width;
}

// Maps each column's key to itself.
static json_t *heading_of(json_t *rows, const char *const *columns)
{
    json_t *heading = json_object();
    for (size_t i = 0; columns && columns[i]; i++)
        json_object_set_new(heading, columns[i], json_string(columns[i]));
    for (size_t i = 0; !columns && i < json_array_size(rows); i++) {
        const char *key;
        json_t *cell;
        json_object_foreach(json_array_get(rows, i), key, cell)
        {
            json_object_set_new(heading, key, json_string(key));
        }
    }
    return heading;
}

struct column {
    const char *key;
    size_t width;
    bool has_numbers; // which line up on the right
};

static struct column measure(json_t *rows, const char *key)
{
    struct column column = {key, strlen(key), false};
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *cell = json_object_get(json_array_get(rows, i), key);
        column.width = max_u64(column.width, width_of(cell));
        column.has_numbers |= json_is_number(cell);
    }
    return column;
}

static void print_row(FILE *to, const struct column *columns, size_t count, const json_t *row)
{
    size_t owed = 0; // blanks, which no line ends with
    for (const struct column *column = columns; column < columns + count; column++) {
        const json_t *cell = json_object_get(row, column->key);
        size_t spare = column->width - min_u64(width_of(cell), column->width);
        pad(to, owed + (column->has_numbers ? spare : 0));
        print_value(to, cell);
        owed = GAP + (column->has_numbers ? 0 : spare);
    }
    (void)fputc('\n', to);
}

void table_of_rows(FILE *to, json_t *rows, const char *const *columns)
{
    if (json_array_size(rows) == 0)
        return;
    json_t *heading = heading_of(rows, columns);
    struct column *measured = output_must(calloc(json_object_size(heading) + 1, sizeof *measured));
    size_t count = 0;
    const char *key;
    json_t *label;
    json_object_foreach(heading, key, label)
    {
        measured[count++] = measure(rows, key);
    }
    print_row(to, measured, count, heading);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(to, measured, count, json_array_get(rows, i));
    free(measured);
    json_decref(heading);
}

void table_or_json(const struct invocation *invocation, json_t *object)
{
    if (invocation->options[OPTION_JSON])
        output_json(object);
    else
        table_of_keys(object);
}
