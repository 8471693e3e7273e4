// The verbs that are one request.
#include "tools/dibs/answer.h"
#include "tools/dibs/output.h"
#include "tools/dibs/verbs.h"

enum exit_code verb_ask(const struct invocation *invocation)
{
    struct question question;
    struct fault fault;
    struct dibs *client = NULL;
    struct dibs_reply reply;
    enum status status = question_read(&question, invocation, &fault);
    if (status == STATUS_OK)
        status = invocation_connect(invocation, ASK_TIMEOUT, &client, &fault);
    if (status == STATUS_OK)
        dibs_call(client, &question.request, &reply);
    enum exit_code code = status == STATUS_OK ? answer_show(&question, &reply)
                                              : output_error(invocation, status, fault.text);
    dibs_close(client);
    question_close(&question);
    return code;
}
