// The steward's commands for namespaces. They are slow, and so run on a helper.
#include "storage/catalog_file.h"
#include "storage/steward.h"

#include <stdatomic.h>
#include <stdlib.h>

static enum status act(struct steward *steward, struct fault *fault)
{
    struct request *request = steward->request;
    const struct charter *charter = steward->charter;
    const struct catalog *catalog = charter->catalog;
    struct text name = request_key(request);
    if (request->op != OP_NSLIST) {
        TRY(catalog_with(
            catalog, &charter->folder, request->op == OP_NSCREATE ? CATALOG_CREATE : CATALOG_SET,
            name, request->count > 0 ? (struct text){request->document, request->count} : TEXT(""),
            &steward->catalog, fault));
        catalog = steward->catalog;
        if (catalog_file_write(steward->folder, charter, catalog, fault) != STATUS_OK)
            return STATUS_UNAVAILABLE;
    }
    const struct space *space = catalog_find(catalog, name);
    char excerpt[TEXT_EXCERPT_SIZE];
    if (space == NULL && request_has(request, FIELD_NAMESPACE))
        return FAIL(fault, STATUS_NONAMESPACE, "there is no namespace '%s'",
                    text_excerpt(name, excerpt));
    free(request->document);
    request->document = catalog_describe(catalog, space);
    return STATUS_OK;
}

static void run(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, catalog_task);
    struct request *request = steward->request;
    struct fault fault;
    request->status = (uint8_t)act(steward, &fault);
    if (request->status != STATUS_OK) {
        free(request->document);
        request->document = strdup(fault.text);
    }
}

static void answer(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, catalog_task);
    if (steward->catalog != NULL)
        catalog_free(steward->catalog);
    steward->catalog = NULL;
    steward_end_request(steward);
}

static void publish(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, catalog_task);
    if (steward->catalog != NULL && steward->request->status == STATUS_OK)
        steward->catalog = atomic_exchange(&steward->charter->catalog, steward->catalog);
    task->finish = answer;
    steward->guest.host->tour(steward->guest.host, task);
}

void steward_start_namespaces(struct steward *steward)
{
    steward->wait = STEWARD_FOR_CATALOG;
    steward->catalog_task = (struct task){.run = run, .finish = publish};
    steward->guest.host->offload(steward->guest.host, LANE_READ, &steward->catalog_task);
}
