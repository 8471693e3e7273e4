// `id decode`.
#include "core/ids.h"
#include "tools/dibs/help.h"
#include "tools/dibs/output.h"
#include "tools/dibs/table.h"
#include "tools/dibs/verbs.h"

#include <time.h>

#define END_OF_YEAR_9999_MS UINT64_C(253402300800000)

static enum status decode(const struct invocation *invocation, struct id_parts *parts,
                          struct fault *fault)
{
    const char *const *options = invocation->options;
    struct id_layout layout = ID_DEFAULT_LAYOUT;
    uint64_t id;
    if (invocation->operand_count != 1)
        return help_wrong_operands(invocation->verb, fault);
    TRY(invocation_number("ID", invocation->operands[0], 0, &id, fault));
    if (options[OPTION_EPOCH])
        TRY(invocation_number("--epoch", options[OPTION_EPOCH], 0, &layout.epoch_ms, fault));
    if (options[OPTION_BITS])
        TRY(id_layout_parse_bits(&layout, options[OPTION_BITS], fault));

    *parts = id_decode(&layout, id);
    if ((parts->unix_ms - layout.epoch_ms) >> layout.time_bits != 0)
        return FAIL(fault, STATUS_ERR, "the ID has more than the layout's %u bits; check --bits",
                    layout.time_bits + layout.worker_bits + layout.sequence_bits);
    if (layout.epoch_ms >= END_OF_YEAR_9999_MS || parts->unix_ms >= END_OF_YEAR_9999_MS)
        return FAIL(fault, STATUS_ERR,
                    "the ID falls after the year 9999; check --epoch and --bits");
    return STATUS_OK;
}

static json_t *time_of(uint64_t unix_ms)
{
    time_t seconds = (time_t)(unix_ms / 1000);
    struct tm calendar;
    char text[sizeof "9999-12-31T23:59:59"];
    (void)strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &calendar));
    return json_sprintf("%s.%03uZ", text, (unsigned)(unix_ms % 1000));
}

enum exit_code verb_decode_id(const struct invocation *invocation)
{
    struct id_parts parts = {0};
    struct fault fault;
    enum status status = decode(invocation, &parts, &fault);
    if (status != STATUS_OK)
        return output_error(invocation, status, fault.text);
    table_or_json(invocation,
                  json_pack("{so sI sI sI}", "time", time_of(parts.unix_ms), "unix_ms",
                            (json_int_t)parts.unix_ms, "worker", (json_int_t)parts.worker,
                            "sequence", (json_int_t)parts.sequence));
    return EXIT_YES;
}
