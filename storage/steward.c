#include "storage/steward.h"

#include "storage/catalog_file.h"

#include <stdatomic.h>
#include <stdlib.h>

// A request brings the namespace as its key, and the settings as its document. It takes back JSON,
// or the cause of an error.
static enum status act(struct steward *steward, struct fault *fault)
{
    struct request *request = steward->request;
    const struct charter *charter = steward->charter;
    const struct catalog *catalog = charter->catalog;
    struct text name = request_key(request);
    if (request->op != OP_NSLIST) {
        TRY(catalog_with(
            catalog, &charter->folder, request->op == OP_NSCREATE ? CATALOG_CREATE : CATALOG_SET,
            name, (struct text){request->document, request->count}, &steward->catalog, fault));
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
    struct steward *steward = CONTAINER_OF(task, struct steward, task);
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
    struct steward *steward = CONTAINER_OF(task, struct steward, task);
    if (steward->catalog != NULL)
        catalog_free(steward->catalog);
    steward->catalog = NULL;
    list_push(&steward->answered, &steward->request->link);
    steward->request = NULL;
}

static void publish(struct task *task)
{
    struct steward *steward = CONTAINER_OF(task, struct steward, task);
    if (steward->catalog != NULL && steward->request->status == STATUS_OK)
        steward->catalog = atomic_exchange(&steward->charter->catalog, steward->catalog);
    task->finish = answer;
    steward->guest.host->tour(steward->guest.host, task);
}

static uint64_t turn(struct guest *guest, struct instant now)
{
    (void)now;
    struct steward *steward = CONTAINER_OF(guest, struct steward, guest);
    if (steward->request == NULL && (steward->request = list_pop(&guest->inbox)) != NULL) {
        steward->task = (struct task){.run = run, .finish = publish};
        guest->host->offload(guest->host, LANE_READ, &steward->task);
    }
    guest->host->answer(guest->host, &steward->answered);
    guest->stopped = guest->stopping && steward->request == NULL;
    return NEVER;
}

void steward_open(struct steward *steward, struct charter *charter, const char *folder)
{
    *steward = (struct steward){.guest.turn = turn, .charter = charter, .folder = folder};
}
