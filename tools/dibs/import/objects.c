#include "tools/dibs/import/objects.h"

#include <ctype.h>

// `value` has NULL bytes if it is neither a string, a whole number nor null.
static void set_member(struct objects *objects, const struct columns *columns, struct text key,
                       struct text value, struct row *row)
{
    for (enum column column = 0; column < COLUMN_END; column++) {
        if (!columns_match(columns, column, key))
            continue;
        if ((row->cells[column].bytes || !value.bytes) && columns_always_read(columns, column)) {
            fault_describe(&objects->flaw, "'%s' %s", columns->titles[column].bytes,
                           value.bytes ? "is there twice" : "must be a string or a whole number");
            row->flaw = objects->flaw.text;
        }
        row->cells[column] = value;
    }
}

static bool skip(struct text *rest, char mark)
{
    while (rest->length > 0 && rest->bytes[0] == ' ')
        text_take(rest, 1);
    return rest->length > 0 && rest->bytes[0] == mark && text_take(rest, 1).bytes;
}

static bool is_unescaped_ascii(char byte)
{
    return byte != '"' && byte != '\\' && (unsigned char)byte >= ' ' && isascii(byte);
}

static bool take_string(struct text *rest, struct text *string)
{
    if (!skip(rest, '"'))
        return false;
    size_t length = 0;
    while (length < rest->length && is_unescaped_ascii(rest->bytes[length]))
        length++;
    *string = text_take(rest, length);
    return skip(rest, '"');
}

static bool take_value(struct text *rest, struct text *value)
{
    size_t blanks = 0;
    while (blanks < rest->length && rest->bytes[blanks] == ' ')
        blanks++;
    text_take(rest, blanks);
    size_t digits = 0;
    while (digits < rest->length && isdigit((unsigned char)rest->bytes[digits]))
        digits++;
    if (digits == 0 || rest->bytes[0] == '0')
        return take_string(rest, value);
    *value = text_take(rest, digits);
    return true;
}

// Jansson takes several times as long over a line as the daemon does, so a flat object of plain
// strings and whole numbers is read in place. False for any other line.
static bool read_plain(struct objects *objects, const struct columns *columns, struct text rest,
                       struct row *row)
{
    if (!skip(&rest, '{'))
        return false;
    do {
        struct text key;
        struct text value;
        if (!take_string(&rest, &key) || !skip(&rest, ':') || !take_value(&rest, &value))
            return false;
        set_member(objects, columns, key, value, row);
    } while (skip(&rest, ','));
    return skip(&rest, '}') && rest.length == 0;
}

// A number is written into the place of the first column that wants it.
static struct text text_of_value(struct objects *objects, const struct columns *columns,
                                 struct text key, const json_t *value)
{
    for (enum column column = 0; json_is_integer(value) && column < COLUMN_END; column++) {
        if (!columns_match(columns, column, key))
            continue;
        (void)snprintf(objects->numbers[column], sizeof objects->numbers[column],
                       "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        return text_of(objects->numbers[column]);
    }
    if (json_is_null(value))
        return TEXT("");
    return (struct text){json_string_value(value), json_string_length(value)};
}

static void read_any(struct objects *objects, const struct columns *columns, struct text line,
                     struct row *row)
{
    json_error_t error;
    json_decref(objects->parsed);
    objects->parsed =
        json_loadb(line.bytes, line.length, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &error);
    if (!json_is_object(objects->parsed)) {
        if (!objects->parsed && json_error_code(&error) == json_error_invalid_utf8)
            fault_describe(&objects->flaw, "the line is not valid UTF-8; give its --encoding");
        else
            fault_describe(&objects->flaw, "the line is not one JSON object: %s",
                           objects->parsed ? "it is an array" : error.text);
        row->flaw = objects->flaw.text;
        return;
    }
    const char *name;
    json_t *value;
    json_object_foreach(objects->parsed, name, value)
    {
        struct text key = text_of(name);
        set_member(objects, columns, key, text_of_value(objects, columns, key, value), row);
    }
}

void objects_read(struct objects *objects, const struct columns *columns, struct text line,
                  struct row *row)
{
    row->is_json = true;
    if (read_plain(objects, columns, line, row))
        return;
    *row = (struct row){.line = row->line, .is_json = true};
    read_any(objects, columns, line, row);
}

void objects_close(struct objects *objects)
{
    json_decref(objects->parsed);
}
