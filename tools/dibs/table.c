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

static void pad(size_t used, size_t width)
{
    printf("%*s", (int)(width - min_u64(used, width) + GAP), "");
}

// An object shares one line, as key=value.
static void print_line(const char *key, size_t width, json_t *value)
{
    output_text(stdout, text_of(key));
    pad(strlen(key), width);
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

// In bytes, which is near enough for what reports hold.
static size_t width_of(const json_t *value)
{
    char *printed = NULL;
    size_t width = 0;
    FILE *to = output_must(open_memstream(&printed, &width));
    print_value(to, value);
    (void)fclose(to);
    free(printed);
    return width;
}

// Maps every key that any row has to the width of its column.
static json_t *measure(json_t *rows)
{
    json_t *widths = json_object();
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const char *key;
        json_t *cell;
        json_object_foreach(json_array_get(rows, i), key, cell)
        {
            size_t width = (size_t)json_integer_value(json_object_get(widths, key));
            width = max_u64(width, max_u64(strlen(key), width_of(cell)));
            json_object_set_new(widths, key, json_integer((json_int_t)width));
        }
    }
    return widths;
}

// With no row, the heading.
static void print_row(json_t *widths, const json_t *row)
{
    size_t left = json_object_size(widths);
    const char *key;
    json_t *width;
    json_object_foreach(widths, key, width)
    {
        json_t *cell = row ? json_incref(json_object_get(row, key)) : json_string(key);
        print_value(stdout, cell);
        if (--left > 0)
            pad(width_of(cell), (size_t)json_integer_value(width));
        json_decref(cell);
    }
    putchar('\n');
}

void table_of_rows(json_t *rows)
{
    json_t *widths = measure(rows);
    if (json_array_size(rows) > 0)
        print_row(widths, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(widths, json_array_get(rows, i));
    json_decref(widths);
}

void table_or_json(const struct invocation *invocation, json_t *object)
{
    if (invocation->options[OPTION_JSON])
        output_json(object);
    else
        table_of_keys(object);
}
