#include "tools/dibs/question.h"

#include "tools/dibs/help.h"
#include "tools/dibs/output.h"
#include "tools/dibs/settings.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LABEL_SIZE = 32,
};

// An operand or an option's value.
struct value {
    const char *text;
    enum option_form form;
    char label[LABEL_SIZE]; // what messages call it
};

static enum status add_name(struct question *question, const char *name, struct fault *fault)
{
    size_t *count = &question->request.name_count;
    if (*count == question->command->most_names)
        return FAIL(fault, STATUS_ERR, "give at most %u names at a time",
                    question->command->most_names);
    question->namespaces[*count] = question->ns;
    question->names[(*count)++] = dibs_string(name);
    return STATUS_OK;
}

static enum status add_field(struct question *question, enum field field, const struct value *value,
                             struct fault *fault)
{
    struct dibs_field *added = &question->fields[question->request.field_count++];
    added->tag = (unsigned char)field;
    if (value->form == FORM_DURATION)
        return invocation_duration(value->label, value->text, &added->number, fault);
    if (field_table[field].type == TYPE_NUMBER)
        return invocation_number(value->label, value->text, 1, &added->number, fault);
    added->text = dibs_string(value->text);
    return STATUS_OK;
}

// The daemon has another working folder.
static enum status set_folder(struct question *question, const char *path, struct fault *fault)
{
    char here[PATH_MAX] = "";
    if (*path == '\0')
        return FAIL(fault, STATUS_ERR, "the folder's name is empty");
    if (*path != '/' && !getcwd(here, sizeof here))
        return FAIL(fault, STATUS_ERR, "cannot tell the working folder (%m); give an absolute one");
    if (asprintf(&question->folder, "%s%s%s", here, *here ? "/" : "", path) < 0)
        output_must(NULL);
    question->request.folder = dibs_string(question->folder);
    return STATUS_OK;
}

// libdibs has to know of these fields, and passes on the rest unread.
static enum status set_field(struct question *question, enum field field, const struct value *value,
                             struct fault *fault)
{
    struct dibs_request *request = &question->request;
    question->given |= FIELD_BIT(field);
    switch (field) {
    case FIELD_NAMESPACE:
        request->ns = question->ns = dibs_string(value->text);
        return STATUS_OK;
    case FIELD_NAME:
        return add_name(question, value->text, fault);
    case FIELD_COUNT:
        return invocation_number(value->label, value->text, 1, &request->count, fault);
    case FIELD_AFTER:
        return invocation_number(value->label, value->text, 0, &request->after, fault);
    case FIELD_SHARD:
        return invocation_place(value->label, value->text, &request->shard, fault);
    case FIELD_PATH:
        return set_folder(question, value->text, fault);
    default:
        return add_field(question, field, value, fault);
    }
}

static enum status read_options(struct question *question, struct fault *fault)
{
    for (enum option_id id = 0; id < OPTION_END; id++) {
        const struct option_info *option = &option_table[id];
        struct value value = {question->invocation->options[id], option->form, ""};
        if (!value.text || option->field == FIELD_NONE || option->field == FIELD_SETTINGS)
            continue;
        (void)snprintf(value.label, sizeof value.label, "--%s", option->name);
        TRY(set_field(question, option->field, &value, fault));
    }
    TRY(settings_read(question->invocation, &question->settings, fault));
    question->request.settings = dibs_string(question->settings);
    question->given |= question->settings ? FIELD_BIT(FIELD_SETTINGS) : 0;
    return STATUS_OK;
}

static enum status take_operand(struct question *question, size_t *next, enum field field,
                                struct fault *fault)
{
    const struct invocation *invocation = question->invocation;
    if (*next == invocation->operand_count)
        return help_wrong_operands(invocation->verb, fault);
    struct value value = {.text = invocation->operands[(*next)++]};
    help_operand(value.label, field);
    return set_field(question, field, &value, fault);
}

static enum status read_operands(struct question *question, struct fault *fault)
{
    const struct verb *verb = question->invocation->verb;
    const struct command *command = question->command;
    size_t count = question->invocation->operand_count;
    size_t next = 0;
    for (const enum field *field = command->arguments; *field != FIELD_NONE; field++) {
        if (verb_has_operand(verb, *field))
            TRY(take_operand(question, &next, *field, fault));
        else if (*field != FIELD_NAMESPACE && !(question->given & FIELD_BIT(*field)))
            return help_wrong_operands(verb, fault);
    }
    while (next < count && command->name_list != NAMES_FIXED) {
        if (verb->ns_operand)
            TRY(take_operand(question, &next, FIELD_NAMESPACE, fault));
        TRY(take_operand(question, &next, FIELD_NAME, fault));
    }
    if (next < count && verb_has_operand(verb, command->optional))
        TRY(take_operand(question, &next, command->optional, fault));
    return next < count ? help_wrong_operands(verb, fault) : STATUS_OK;
}

enum status question_read(struct question *question, const struct invocation *invocation,
                          struct fault *fault)
{
    *question = (struct question){
        .invocation = invocation,
        .command = command_by_op(invocation->verb->op),
        .request = {.op = (enum dibs_op)invocation->verb->op,
                    .names = question->names,
                    .namespaces = question->namespaces,
                    .fields = question->fields},
    };
    TRY(read_options(question, fault));
    return read_operands(question, fault);
}

void question_close(struct question *question)
{
    free(question->settings);
    free(question->folder);
}
