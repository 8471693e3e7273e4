#include "tools/dibsd/config.h"

#include <ctype.h>
#include <ini.h>
#include <stdio.h>

// What a line that was pasted from a web page may have.
#define NO_BREAK_SPACE "\xc2\xa0"

struct reading {
    struct config *config;
    FILE *file;
    unsigned line;
    bool failed;
    struct fault problem; // with that line
};

#define REFUSE(reading, ...)                                                                       \
    (fault_describe(&(reading)->problem, __VA_ARGS__), (reading)->failed = true, false)

// In place of fgets. inih would take an indented line for more of the value above it, and the rest
// of a long line for a line of its own.
static bool read_line(struct reading *reading, char *line, int size)
{
    reading->line++;
    int length = 0;
    int byte;
    while ((byte = getc(reading->file)) != EOF && byte != '\n') {
        if (byte == '\0')
            return REFUSE(reading, "this is not UTF-8 text (UTF-16, perhaps); save it as UTF-8");
        if (byte == '\r' && ungetc(getc(reading->file), reading->file) != '\n')
            break;
        bool skipped = length == 0 ? isspace(byte) : line[0] == '#' || line[0] == ';';
        if (!skipped && length == size - 1)
            return REFUSE(reading, "a line may have at most %d bytes", size - 1);
        if (!skipped)
            line[length++] = (char)byte;
    }
    line[length] = '\0';
    if (ferror(reading->file))
        return REFUSE(reading, "cannot read it: %m");
    return length > 0 || byte != EOF;
}

static char *next_line(char *line, int size, void *argument)
{
    struct reading *reading = argument;
    return !reading->failed && read_line(reading, line, size) ? line : NULL;
}

// In any letter case, with _ for -, and with or without the command line's dashes.
static bool is_named(const char *key, const char *name)
{
    for (key += strspn(key, "-"); *name != '\0'; key++, name++)
        if ((*key == '_' ? '-' : tolower((unsigned char)*key)) != *name)
            return false;
    return *key == '\0';
}

// Drops the quotes round a value, and a # comment after it.
static struct text bare(const char *value)
{
    const char *quote = *value == '"' || *value == '\'' ? strchr(value + 1, *value) : NULL;
    const char *after = quote ? quote + 1 + strspn(quote + 1, " \t") : NULL;
    if (after && (*after == '\0' || *after == '#'))
        return text_between(value + 1, quote);
    const char *end = value;
    for (const char *at = value; *at != '\0' && (*at != '#' || (at == end && at != value)); at++)
        if (!isblank((unsigned char)*at))
            end = at + 1;
    return text_between(value, end);
}

static bool set_switch(struct reading *reading, enum flag flag, struct text value)
{
    static const char *const words[] = {"NO", "YES", "FALSE", "TRUE", "OFF", "ON", "0", "1"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (text_is_word(value, words[i])) {
            reading->config->settings[flag].value = i % 2 == 1 ? "" : NULL;
            return true;
        }
    }
    return REFUSE(reading, "%s needs yes or no", flag_table[flag].name);
}

static bool set(struct reading *reading, enum flag flag, struct text value)
{
    struct config *config = reading->config;
    struct setting *setting = &config->settings[flag];
    const struct flag_info *info = &flag_table[flag];
    if (info->one_off)
        return REFUSE(reading, "--%s belongs on the command line", info->name);
    if (setting->line != 0)
        return REFUSE(reading, "%s is set on line %u too; keep one", info->name, setting->line);
    setting->line = reading->line;
    if (info->value == NULL)
        return set_switch(reading, flag, value);
    if (value.length == 0)
        return REFUSE(reading, "%s has no value; give one, or remove the line", info->name);
    if (value.length >= sizeof config->text - config->length)
        return REFUSE(reading, "the values are too long");
    setting->value = config->text + config->length;
    *text_copy(config->text + config->length, value) = '\0';
    config->length += value.length + 1;
    return true;
}

static int take_pair(void *argument, const char *section, const char *key, const char *value)
{
    struct reading *reading = argument;
    char word[TEXT_EXCERPT_SIZE];
    if (*section != '\0' && !is_named(section, "dibsd"))
        return REFUSE(reading, "this is under [%s], but the file has no sections; remove that",
                      text_excerpt(text_of(section), word));
    if (strstr(key, NO_BREAK_SPACE) || strstr(value, NO_BREAK_SPACE))
        return REFUSE(reading, "there is a no-break space (U+00A0) here; type a plain one");
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (is_named(key, flag_table[flag].name))
            return set(reading, flag, bare(value));
    return REFUSE(reading, "'%s' is not an option; write NAME = VALUE, and see dibsd serve --help",
                  text_excerpt(text_of(key), word));
}

enum status config_read(struct config *config, const char *path, struct fault *fault)
{
    *config = (struct config){0};
    struct reading reading = {.config = config, .file = fopen(path, "re")};
    if (reading.file == NULL)
        return FAIL(fault, STATUS_IO, "cannot read the config file %s: %m", path);
    int first_wrong = ini_parse_stream(next_line, &reading, take_pair, &reading);
    (void)fclose(reading.file);
    if (first_wrong != 0 && !(reading.failed && reading.line == (unsigned)first_wrong))
        return FAIL(fault, STATUS_ERR, "%s:%d: write NAME = VALUE, or start a comment with #", path,
                    first_wrong);
    if (reading.failed)
        return FAIL(fault, STATUS_ERR, "%s:%u: %s", path, reading.line, reading.problem.text);
    return STATUS_OK;
}
