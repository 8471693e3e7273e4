#include "tools/dibs/answer.h"

#include "tools/dibs/table.h"

#include <inttypes.h>

static struct text text_from(struct dibs_text text)
{
    return (struct text){text.bytes, text.length};
}

static bool is_yes(const struct dibs_reply *reply)
{
    return reply->status == DIBS_OK && !(reply->flags && memchr(reply->flags, 0, reply->count));
}

static void set_texts(json_t *object, const char *key, const struct dibs_text *texts, size_t count)
{
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, output_json_text(text_from(texts[i])));
    json_object_set_new(object, key, array);
}

static void set_lists(json_t *object, const struct question *question,
                      const struct dibs_reply *reply)
{
    const struct verb *verb = question->invocation->verb;
    size_t names = question->request.name_count;
    if (verb->ns_operand)
        set_texts(object, "namespaces", question->namespaces, names);
    if (names > 0)
        set_texts(object, "names", question->names, names);
    json_t *values = json_array();
    for (size_t i = 0; i < reply->count; i++)
        json_array_append_new(values, reply->ids ? output_json_id(dibs_reply_id(reply, i))
                                                 : json_boolean(reply->flags[i]));
    json_object_set_new(object, reply->ids ? "ids" : verb->list, values);
}

static void set_number(json_t *object, const char *key, uint64_t number)
{
    json_object_set_new(object, key, json_integer((json_int_t)number));
}

static json_t *fields_of(const struct question *question, const struct dibs_reply *reply)
{
    json_t *object = json_object();
    if (reply->reason)
        json_object_set_new(object, "reason", json_string(dibs_reason_word(reply->reason)));
    if (reply->reason && question->command->most_names > 1) {
        set_number(object, "index", reply->index);
        output_set_text(object, "name", text_from(question->names[reply->index]));
    }
    if (reply->name.bytes)
        output_set_text(object, "name", text_from(reply->name));
    if (reply->owner.bytes)
        output_set_text(object, "owner", text_from(reply->owner));
    if (reply->id && !reply->ids)
        json_object_set_new(object, "id", output_json_id(reply->id));
    if (reply->state)
        json_object_set_new(object, "state", json_string(dibs_state_word(reply->state)));
    if (reply->expires_at)
        set_number(object, "expires_at", reply->expires_at);
    if (reply->status == DIBS_OK && reply->count > 0)
        set_lists(object, question, reply);
    return object;
}

static const char *sentence_for(const struct question *question, enum dibs_reason reason)
{
    if (reason == DIBS_REASON_CLAIMED && question->command->reply == REPLY_NAME_AND_ID)
        return "has no free number left";
    if (reason == DIBS_REASON_NOT_HOLDER && question->command->step == STEP_CANCEL)
        return "is not reserved by that owner";
    return output_refusal(reason);
}

// On stderr, so that a script which keeps the output gets nothing for a no.
static void print_refusal(const struct question *question, const struct dibs_reply *reply)
{
    bool by_id = reply->reason == DIBS_REASON_NOT_HOLDER && question->given & FIELD_BIT(FIELD_ID);
    (void)fputs("dibs: '", stderr);
    output_text(stderr, text_from(question->names[reply->index]));
    (void)fputs("' ", stderr);
    if (question->invocation->verb->ns_operand) {
        (void)fputs("in '", stderr);
        output_text(stderr, text_from(question->namespaces[reply->index]));
        (void)fputs("' ", stderr);
    }
    (void)fprintf(stderr, "%s%s\n", sentence_for(question, reply->reason),
                  by_id ? " under that id" : "");
}

static void print_text(struct dibs_text text, char after)
{
    output_text(stdout, text_from(text));
    putchar(after);
}

static void print_flags(const struct question *question, const struct dibs_reply *reply)
{
    for (size_t i = 0; i < reply->count; i++) {
        printf("%s\t", reply->flags[i] ? "yes" : "no");
        if (question->invocation->verb->ns_operand)
            print_text(question->namespaces[i], '\t');
        print_text(question->names[i], '\n');
    }
}

static void print_answer(const struct question *question, const struct dibs_reply *reply)
{
    switch (question->command->reply) {
    case REPLY_NAME_AND_ID:
        print_text(reply->name, '\t');
        // fall through
    case REPLY_ID:
        printf("%" PRIu64 "\n", reply->id);
        break;
    case REPLY_OWNER:
        print_text(reply->owner, '\n');
        break;
    case REPLY_RECORD:
        table_of_keys(fields_of(question, reply));
        break;
    case REPLY_FLAGS:
        print_flags(question, reply);
        break;
    case REPLY_IDS:
    case REPLY_ID_EACH:
        for (size_t i = 0; i < reply->count; i++)
            printf("%" PRIu64 "\n", dibs_reply_id(reply, i));
        break;
    case REPLY_CHANGED:
    case REPLY_FLAG:
    case REPLY_REPORT:
        break;
    }
}

static enum exit_code show_wait(const struct invocation *invocation, const struct dibs_reply *reply)
{
    struct fault fault;
    fault_describe(&fault, "%.400s; try again in %" PRIu64 " ms", reply->message, reply->wait_ms);
    output_complain(fault.text);
    if (invocation->options[OPTION_JSON]) {
        json_t *object = json_object();
        output_set_error(object, (enum status)reply->status, fault.text);
        set_number(object, "wait_ms", reply->wait_ms);
        output_json(object);
    }
    return output_exit_code((enum status)reply->status);
}

enum exit_code answer_show(const struct question *question, const struct dibs_reply *reply)
{
    const struct invocation *invocation = question->invocation;
    if (reply->status == DIBS_RATELIMIT)
        return show_wait(invocation, reply);
    if (reply->status > DIBS_NO)
        return output_error(invocation, (enum status)reply->status, reply->message);
    if (invocation->options[OPTION_JSON]) {
        json_t *object = json_pack("{sb}", "ok", is_yes(reply));
        json_object_update_new(object, fields_of(question, reply));
        output_json(object);
    } else if (reply->status == DIBS_NO) {
        print_refusal(question, reply);
    } else {
        print_answer(question, reply);
    }
    return is_yes(reply) ? EXIT_YES : EXIT_NO;
}
