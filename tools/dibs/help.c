#include "tools/dibs/help.h"

#include <ctype.h>

enum {
    LEFT_COLUMN = 29,
};

char *help_operand(char *to, enum field field)
{
    for (const char *letter = field_table[field].label; *letter; letter++)
        *to++ = (char)toupper((unsigned char)*letter);
    *to = '\0';
    return to;
}

static char *append_operand(char *end, const char *before, enum field field, const char *after)
{
    return stpcpy(help_operand(stpcpy(end, before), field), after);
}

static const char *usage_of(const struct verb *verb, char usage[COMMAND_USAGE_SIZE])
{
    char *end = stpcpy(usage, verb->name);
    if (verb->subname)
        end = stpcpy(stpcpy(end, " "), verb->subname);
    if (verb->operands) {
        stpcpy(stpcpy(end, " "), verb->operands);
        return usage;
    }
    const struct command *command = command_by_op(verb->op);
    for (const enum field *field = command->arguments; *field != FIELD_NONE; field++)
        if (verb_has_operand(verb, *field))
            end = append_operand(end, " ", *field,
                                 *field == FIELD_NAME && command->name_list != NAMES_FIXED ? "..."
                                                                                           : "");
    if (verb_has_operand(verb, command->optional))
        append_operand(end, " [", command->optional, "]");
    return usage;
}

static const char *summary_of(const struct verb *verb)
{
    return verb->summary ? verb->summary : command_by_op(verb->op)->summary;
}

// A left side that leaves no gap gets a line to itself.
static void print_entry(FILE *to, const char *left, const char *right)
{
    if (strlen(left) + 2 > LEFT_COLUMN) {
        (void)fprintf(to, "  %s\n", left);
        left = "";
    }
    (void)fprintf(to, "  %-*s%s\n", LEFT_COLUMN, left, right);
}

static void print_option(FILE *to, const struct option_info *option)
{
    char letter[] = {'-', option->letter, ',', ' ', '\0'};
    char left[COMMAND_USAGE_SIZE];
    (void)snprintf(left, sizeof left, "%s--%s %s", option->letter ? letter : "", option->name,
                   option->value ? option->value : "");
    print_entry(to, left, option->help);
}

// `verb` is NULL for the whole program.
static void print_common_part(FILE *to, const struct verb *verb)
{
    (void)fputs("\nOptions, before or after the command; -- ends them:\n", to);
    for (enum option_id id = 0; id < OPTION_END; id++)
        if (option_table[id].common && (!verb || verb_takes(verb, id)))
            print_option(to, &option_table[id]);
    (void)fputs("\nExits 0 for yes, 1 for no, 2 for a wrong request and 3 when it cannot tell.\n",
                to);
}

void help_program(FILE *to)
{
    char usage[COMMAND_USAGE_SIZE];
    (void)fputs("Usage: dibs [OPTION...] COMMAND\n\n"
                "Claims names, gets IDs and looks after a dibs daemon.\n"
                "'dibs COMMAND --help' says more of each command.\n",
                to);
    for (const struct verb *verb = verb_table; verb->name; verb++) {
        if (verb->heading)
            (void)fprintf(to, "\n%s:\n", verb->heading);
        print_entry(to, usage_of(verb, usage), summary_of(verb));
    }
    print_common_part(to, NULL);
}

static void print_verb(const struct verb *verb, const char *before)
{
    char usage[COMMAND_USAGE_SIZE];
    printf("%sUsage: dibs %s\n\n%s\n%s\n", before, usage_of(verb, usage), summary_of(verb),
           verb->details);
    before = "\n";
    for (enum option_id id = 0; id < OPTION_END; id++) {
        if (option_table[id].common || !verb_takes(verb, id))
            continue;
        printf("%s", before);
        print_option(stdout, &option_table[id]);
        before = "";
    }
}

void help_verb(const struct verb *verb, bool alone)
{
    const char *before = "";
    for (const struct verb *namesake = verb_table; namesake->name; namesake++) {
        if (alone ? namesake == verb : strcmp(namesake->name, verb->name) == 0) {
            print_verb(namesake, before);
            before = "\n";
        }
    }
    print_common_part(stdout, verb);
}

enum status help_wrong_operands(const struct verb *verb, struct fault *fault)
{
    char usage[COMMAND_USAGE_SIZE];
    return FAIL(fault, STATUS_ERR, "usage: dibs %s", usage_of(verb, usage));
}
