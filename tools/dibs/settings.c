#include "tools/dibs/settings.h"

#include "tools/dibs/lines.h"
#include "tools/dibs/output.h"

#include <inttypes.h>
#include <stdlib.h>

struct settings {
    json_t *object;
    size_t size; // no more than its JSON's, and kept so that an endless file is given up (P8)
    bool has_read_stdin;
};

static enum status too_large(struct fault *fault)
{
    return FAIL(fault, STATUS_ERR, "the settings are over %d KiB; give fewer words",
                LIMIT_DOCUMENT >> 10);
}

// An empty list counts too: it clears the reserved words.
static json_t *list_of(struct settings *settings, const char *key)
{
    if (!json_object_get(settings->object, key))
        json_object_set_new(settings->object, key, json_array());
    return json_object_get(settings->object, key);
}

// Under `exact` folding, a stray blank would make another word.
static void add_word(struct settings *settings, json_t *list, struct text word)
{
    word = lines_trim(word);
    if (word.length > 0)
        json_array_append_new(list, output_json_text(word));
    settings->size += word.length;
}

static void add_words(struct settings *settings, json_t *list, const char *words)
{
    while (*words != '\0') {
        size_t length = strcspn(words, ",");
        add_word(settings, list, (struct text){words, length});
        words += length + (words[length] == ',');
    }
}

static enum status add_lines(struct settings *settings, json_t *list, struct lines *lines,
                             struct fault *fault)
{
    size_t before = json_array_size(list);
    while (!lines->ended) {
        TRY(lines_await(lines, fault));
        for (struct line line; lines_next(lines, &line);) {
            if (line.flaw)
                return FAIL(fault, STATUS_ERR, "%.300s:%" PRIu64 ": %s", lines->label, line.number,
                            line.flaw);
            add_word(settings, list, line.text);
        }
        if (settings->size > LIMIT_DOCUMENT)
            return too_large(fault);
    }
    // A failed export leaves such a file, and must not open every reserved word.
    if (json_array_size(list) == before)
        return FAIL(fault, STATUS_ERR,
                    "%.300s has no words; to empty the list, give --reserved-words ''",
                    lines->label);
    return STATUS_OK;
}

static enum status add_file(struct settings *settings, json_t *list, const char *path,
                            struct fault *fault)
{
    bool is_stdin = strcmp(path, "-") == 0;
    if (is_stdin && settings->has_read_stdin)
        return FAIL(fault, STATUS_ERR, "only one list of words can come from standard input");
    settings->has_read_stdin |= is_stdin;
    struct lines *lines = output_must(calloc(1, sizeof *lines));
    enum status status = lines_open(lines, path, fault);
    if (status == STATUS_OK)
        status = add_lines(settings, list, lines, fault);
    lines_close(lines);
    free(lines);
    return status;
}

static enum status add_option(struct settings *settings, enum option_id id, const char *value,
                              struct fault *fault)
{
    const struct option_info *option = &option_table[id];
    if (option->form == FORM_WORDS_FILE)
        return add_file(settings, list_of(settings, option_table[id - 1].name), value, fault);
    if (!output_is_utf8(text_of(value)))
        return FAIL(fault, STATUS_ERR, "--%s must be UTF-8", option->name);
    if (option->form == FORM_WORDS)
        add_words(settings, list_of(settings, option->name), value);
    else
        json_object_set_new(settings->object, option->name, json_string(value));
    return STATUS_OK;
}

enum status settings_read(const struct invocation *invocation, char **document, struct fault *fault)
{
    struct settings settings = {.object = json_object()};
    enum status status = STATUS_OK;
    for (enum option_id id = 0; id < OPTION_END && status == STATUS_OK; id++)
        if (invocation->options[id] && option_table[id].field == FIELD_SETTINGS)
            status = add_option(&settings, id, invocation->options[id], fault);
    if (status == STATUS_OK && json_object_size(settings.object) > 0) {
        *document = output_must(json_dumps(settings.object, JSON_COMPACT));
        status = strlen(*document) > LIMIT_DOCUMENT ? too_large(fault) : STATUS_OK;
    }
    json_decref(settings.object);
    return status;
}
