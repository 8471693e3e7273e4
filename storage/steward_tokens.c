// The steward's commands for tokens, and their reload. They use the disk, and so run on a helper.
#include "storage/steward.h"
#include "storage/token_file.h"

#include <err.h>
#include <stdlib.h>
#include <sys/random.h>

static enum status create(struct steward *steward, struct fault *fault)
{
    const struct request *request = steward->request;
    unsigned char entropy[TOKEN_ENTROPY];
    if (getentropy(entropy, sizeof entropy) != 0)
        return FAIL(fault, STATUS_TRYAGAIN, "cannot get random bytes: %m");
    return tokens_with(steward->charter->tokens, request_key(request),
                       request->count > 0 ? (struct text){request->document, request->count}
                                          : TEXT(""),
                       entropy, &steward->tokens, &steward->reply, fault);
}

static enum status act(struct steward *steward, struct fault *fault)
{
    const struct request *request = steward->request;
    const struct charter *charter = steward->charter;
    if (request->op == OP_TOKENLIST) {
        steward->reply = tokens_describe(charter->tokens);
    } else if (request->op == OP_TOKENCREATE) {
        TRY(create(steward, fault));
    } else {
        TRY(tokens_without(charter->tokens, request_key(request), &steward->tokens, fault));
        steward->reply = json_pack("{s:b}", "revoked", steward->tokens != NULL);
    }
    if (steward->tokens == NULL)
        return STATUS_OK;
    if (token_file_write(steward->folder, charter, steward->tokens, fault) != STATUS_OK)
        return STATUS_UNAVAILABLE;
    warnx("%s %.*s", command_by_op(request->op)->name, (int)request->key_length, request->bytes);
    return STATUS_OK;
}

static void run_request(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, token_task);
    struct request *request = steward->request;
    struct fault fault;
    task->result = request->status = (uint8_t)act(steward, &fault);
    free(request->document);
    request->document =
        task->result == STATUS_OK ? json_dumps(steward->reply, JSON_COMPACT) : strdup(fault.text);
}

static void run_reload(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, token_task);
    struct fault fault;
    task->result =
        (int)token_file_read(steward->folder, steward->charter, &steward->tokens, &fault);
    if (task->result != STATUS_OK)
        warnx("the tokens stay as they were: %s", fault.text);
}

// A revocation is answered only now, when no core can let the token in any more.
static void retire(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, token_task);
    tokens_free(steward->tokens);
    steward->tokens = NULL;
    if (steward->request != NULL)
        steward_end_request(steward);
    else if (task->result == STATUS_OK)
        warnx("reloaded the tokens: there are %zu", steward->charter->tokens->count);
    steward->reloading = false;
}

static void publish(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, token_task);
    if (steward->tokens != NULL && task->result == STATUS_OK)
        steward->tokens = tokens_replace(&steward->charter->tokens, steward->tokens);
    task->finish = retire;
    steward->guest.host->tour(steward->guest.host, task);
}

void steward_start_tokens(struct steward *steward)
{
    steward->wait = STEWARD_FOR_TOKENS;
    steward->reloading = steward->request == NULL;
    steward->token_task =
        (struct task){.run = steward->reloading ? run_reload : run_request, .finish = publish};
    steward->guest.host->offload(steward->guest.host, LANE_READ, &steward->token_task);
}
