// dibsd, the daemon. docs/operations.md is its manual.
#include "net/reactor.h"
#include "storage/store.h"
#include "tools/dibsd/log.h"
#include "tools/dibsd/rescue.h"
#include "tools/dibsd/serve.h"

#include <stdio.h>

static uint64_t wall_ms(void)
{
    return instant_now().wall_us / US_PER_MS;
}

static enum status init(const struct options *options, struct fault *fault)
{
    TRY(store_init(options->data, &options->charter, wall_ms(), fault));
    printf("Made a store. Serve it with: dibsd serve --data %s\n", options->data);
    return STATUS_OK;
}

static enum status (*const runs[VERB_COUNT])(const struct options *options, struct fault *fault) = {
    [VERB_INIT] = init,
    [VERB_SERVE] = serve,
    [VERB_RESTORE] = rescue_restore,
    [VERB_CHECK] = rescue_check,
};

int main(int argc, char **argv)
{
    log_open();
    struct options options;
    options_parse(&options, argc, argv, wall_ms());
    struct fault fault;
    if (runs[options.verb](&options, &fault) == STATUS_OK)
        return EXIT_SUCCESS;
    log_line(LOG_ERR, "%s", fault.text);
    return EXIT_FAILURE;
}
