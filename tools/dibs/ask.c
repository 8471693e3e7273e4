// The verbs that are one request.
#include "core/limits.h"
#include "tools/dibs/help.h"
#include "tools/dibs/output.h"
#include "tools/dibs/verbs.h"

#include <inttypes.h>

struct question {
    const struct invocation *invocation;
    const struct command *command;
    struct dibs_request request;
    struct dibs_text names[LIMIT_NAMES_READ];
};

static struct text text_from(struct dibs_text text)
{
    return (struct text){text.bytes, text.length};
}

// A number is never 0, which libdibs would take for none.
static enum status set_field(struct question *question, enum field field, const char *value,
                             struct fault *fault)
{
    struct dibs_request *request = &question->request;
    switch (field) {
    case FIELD_NAMESPACE:
        request->ns = dibs_string(value);
        return STATUS_OK;
    case FIELD_NAME:
        if (request->name_count == question->command->most_names)
            return FAIL(fault, STATUS_ERR, "give at most %u names at a time",
                        question->command->most_names);
        question->names[request->name_count++] = dibs_string(value);
        return STATUS_OK;
    case FIELD_OWNER:
        request->owner = dibs_string(value);
        return STATUS_OK;
    case FIELD_ID:
        return invocation_number("--id", value, 1, &request->id, fault);
    case FIELD_COUNT:
        return invocation_number("COUNT", value, 1, &request->count, fault);
    case FIELD_AFTER:
        return invocation_number("--after", value, 0, &request->after, fault);
    default:
        return STATUS_OK;
    }
}

static enum status read_question(struct question *question, struct fault *fault)
{
    const struct invocation *invocation = question->invocation;
    const struct command *command = question->command;
    char **operand = invocation->operands;
    char **end = operand + invocation->operand_count;
    for (const enum field *field = command->arguments; *field != FIELD_NONE; field++) {
        if (*field == FIELD_NAMESPACE)
            continue;
        if (operand == end)
            return help_wrong_operands(invocation->verb, fault);
        TRY(set_field(question, *field, *operand++, fault));
    }
    while (operand < end && command->most_names > 1)
        TRY(set_field(question, FIELD_NAME, *operand++, fault));
    if (operand < end && command->optional != FIELD_NONE)
        TRY(set_field(question, command->optional, *operand++, fault));
    if (operand < end)
        return help_wrong_operands(invocation->verb, fault);
    for (size_t id = 0; id < OPTION_END; id++)
        if (invocation->options[id])
            TRY(set_field(question, option_table[id].field, invocation->options[id], fault));
    return STATUS_OK;
}

static bool is_yes(const struct dibs_reply *reply)
{
    return reply->status == DIBS_OK && !(reply->flags && memchr(reply->flags, 0, reply->count));
}

static void set_lists(json_t *object, const struct question *question,
                      const struct dibs_reply *reply)
{
    json_t *values = json_array();
    json_t *names = json_array();
    for (size_t i = 0; i < reply->count; i++) {
        json_array_append_new(values, reply->ids ? output_json_id(dibs_reply_id(reply, i))
                                                 : json_boolean(reply->flags[i]));
        if (!reply->ids)
            json_array_append_new(names, output_json_text(text_from(question->names[i])));
    }
    if (!reply->ids)
        json_object_set(object, "names", names);
    json_object_set_new(object, reply->ids ? "ids" : "available", values);
    json_decref(names);
}

static json_t *fields_of(const struct question *question, const struct dibs_reply *reply)
{
    json_t *object = json_object();
    if (reply->reason)
        json_object_set_new(object, "reason", json_string(dibs_reason_word(reply->reason)));
    if (reply->name.bytes)
        output_set_text(object, "name", text_from(reply->name));
    if (reply->owner.bytes)
        output_set_text(object, "owner", text_from(reply->owner));
    if (reply->id && !reply->ids)
        json_object_set_new(object, "id", output_json_id(reply->id));
    if (reply->state)
        json_object_set_new(object, "state", json_string(dibs_state_word(reply->state)));
    if (reply->status == DIBS_OK &&
        (question->command->reply == REPLY_FLAGS || question->command->reply == REPLY_IDS))
        set_lists(object, question, reply);
    return object;
}

// On stderr, so that a script which keeps the output gets nothing for a no.
static void print_refusal(const struct question *question, enum dibs_reason reason)
{
    static const char *const sentences[] = {
        [DIBS_REASON_CLAIMED] = "is claimed by another owner",
        [DIBS_REASON_NOT_HOLDER] = "is not held by that owner",
        [DIBS_REASON_NOT_CLAIMED] = "is not claimed",
    };
    (void)fputs("dibs: '", stderr);
    output_text(stderr, text_from(question->names[0]));
    (void)fprintf(stderr, "' %s%s\n",
                  reason < COUNT_OF(sentences) ? sentences[reason] : "is refused",
                  question->request.id ? " under that id" : "");
}

static void print_line(const char *before, struct dibs_text text)
{
    printf("%s", before);
    output_text(stdout, text_from(text));
    putchar('\n');
}

static void print_answer(const struct question *question, const struct dibs_reply *reply)
{
    switch (question->command->reply) {
    case REPLY_ID:
        printf("%" PRIu64 "\n", reply->id);
        break;
    case REPLY_OWNER:
        print_line("", reply->owner);
        break;
    case REPLY_RECORD:
        output_table(fields_of(question, reply));
        break;
    case REPLY_FLAGS:
        for (size_t i = 0; i < reply->count; i++)
            print_line(reply->flags[i] ? "yes\t" : "no\t", question->names[i]);
        break;
    case REPLY_IDS:
        for (size_t i = 0; i < reply->count; i++)
            printf("%" PRIu64 "\n", dibs_reply_id(reply, i));
        break;
    case REPLY_FLAG:
    case REPLY_REPORT:
        break;
    }
}

static enum exit_code show_report(const struct invocation *invocation, struct dibs_text document)
{
    json_t *report = json_loadb(document.bytes, document.length, 0, NULL);
    if (!json_is_object(report)) {
        json_decref(report);
        return output_error(invocation, STATUS_UNAVAILABLE, "the daemon's report is not JSON");
    }
    output_object(invocation, report);
    return EXIT_YES;
}

static enum exit_code show(const struct question *question, const struct dibs_reply *reply)
{
    const struct invocation *invocation = question->invocation;
    if (reply->status > DIBS_NO)
        return output_error(invocation, (enum status)reply->status, reply->message);
    if (question->command->reply == REPLY_REPORT)
        return show_report(invocation, reply->json);
    if (invocation->options[OPTION_JSON]) {
        json_t *object = json_pack("{sb}", "ok", is_yes(reply));
        json_object_update_new(object, fields_of(question, reply));
        output_json(object);
    } else if (reply->status == DIBS_NO) {
        print_refusal(question, reply->reason);
    } else {
        print_answer(question, reply);
    }
    return is_yes(reply) ? EXIT_YES : EXIT_NO;
}

enum exit_code verb_ask(const struct invocation *invocation)
{
    struct question question = {
        .invocation = invocation,
        .command = command_by_op(invocation->verb->op),
        .request = {.op = (enum dibs_op)invocation->verb->op, .names = question.names},
    };
    struct fault fault;
    struct dibs *client = NULL;
    enum status status = read_question(&question, &fault);
    if (status == STATUS_OK)
        status = invocation_connect(invocation, ASK_TIMEOUT, &client, &fault);
    if (status != STATUS_OK)
        return output_error(invocation, status, fault.text);
    struct dibs_reply reply;
    dibs_call(client, &question.request, &reply);
    enum exit_code code = show(&question, &reply);
    dibs_close(client);
    return code;
}
