// The verbs that are one request.
#include "tools/dibs/answer.h"
#include "tools/dibs/report.h"
#include "tools/dibs/verbs.h"

static enum exit_code ask_for_report(const struct question *question, struct dibs *client)
{
    const struct verb *verb = question->invocation->verb;
    struct report report = {question->invocation, &question->request, client, NULL};
    struct fault fault;
    enum status status = report_fetch(&report, report.request, &fault);
    enum exit_code code = status == STATUS_OK ? (verb->show ? verb->show : report_show)(&report)
                                              : output_error(report.invocation, status, fault.text);
    json_decref(report.json);
    return code;
}

static enum exit_code ask(const struct question *question, struct dibs *client)
{
    if (question->command->reply == REPLY_REPORT)
        return ask_for_report(question, client);
    struct dibs_reply reply;
    dibs_call(client, &question->request, &reply);
    return answer_show(question, &reply);
}

enum exit_code verb_ask(const struct invocation *invocation)
{
    struct question question;
    struct fault fault;
    struct dibs *client = NULL;
    enum status status = question_read(&question, invocation, &fault);
    if (status == STATUS_OK)
        status = invocation_connect(invocation, ASK_TIMEOUT, &client, &fault);
    enum exit_code code =
        status == STATUS_OK ? ask(&question, client) : output_error(invocation, status, fault.text);
    dibs_close(client);
    question_close(&question);
    return code;
}
