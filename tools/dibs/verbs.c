#include "tools/dibs/verbs.h"

const struct option_info option_table[OPTION_END] = {
    [OPTION_SERVER] = {"server", "HOST:PORT", "The daemon to ask (" DIBS_DEFAULT_SERVER ").",
                       .common = true},
    [OPTION_NAMESPACE] = {"namespace", "NS",
                          "The namespace, or NS/TENANT (" DIBS_DEFAULT_NAMESPACE ").",
                          FIELD_NAMESPACE, 'n', .common = true},
    [OPTION_TIMEOUT] = {"timeout", "TIME",
                        "How long to try each request (" ASK_TIMEOUT "; " FILE_TIMEOUT
                        " with --file).",
                        .common = true},
    [OPTION_FILE] = {"file", "FILE", "Read the names from FILE; - is standard input."},
    [OPTION_EACH] = {"each", NULL, "Print each line's number, result, id and name."},
    [OPTION_ID] = {"id", "ID", "Only if the name is held under this id.", FIELD_ID},
    [OPTION_AFTER] = {"after", "ID", "Give only IDs that are greater than this one.", FIELD_AFTER},
    [OPTION_EPOCH] = {"epoch", "MS", "The IDs' epoch, in Unix milliseconds (2026-01-01 UTC)."},
    [OPTION_BITS] = {"bits", "T,W,S", "The bits of time, worker and sequence (41,10,12)."},
    [OPTION_JSON] = {"json", NULL, "Print the result, or the error, as JSON.", .common = true},
    [OPTION_HELP] = {"help", NULL, "Show this help.", .letter = 'h', .common = true},
    [OPTION_VERSION] = {"version", NULL, "Show the version.", .common = true},
};

const struct verb verb_table[] = {
    {
        .name = "claim",
        .details = "Prints the claim's id, or exits 1 if another owner has the name. The holder\n"
                   "may repeat it, and gets the same id.",
        .run = verb_ask,
        .op = OP_CLAIM,
    },
    {
        .name = "claim",
        .operands = "--file FILE OWNER",
        .summary = "Take every name in a file, one to a line.",
        .details = "The file is UTF-8, or UTF-16 with a byte order mark. Blank lines are skipped.\n"
                   "Prints how many lines were granted, taken by another owner, and refused.\n"
                   "Exits 1 if any was taken, 2 if any was refused, and 3 if it could not finish;\n"
                   "it is safe to run again.",
        .run = verb_claim_file,
        .op = OP_CLAIM,
        .needs = OPTION_BIT(OPTION_FILE),
        .options = OPTION_BIT(OPTION_EACH),
    },
    {
        .name = "release",
        .details = "Exits 1 if the owner does not hold it. If the reply is lost, the request is\n"
                   "repeated only with --id: without one it could free a newer claim.",
        .run = verb_ask,
        .op = OP_RELEASE,
    },
    {.name = "owner", .details = "Exits 1 if nobody has.", .run = verb_ask, .op = OP_OWNER},
    {.name = "lookup",
     .details = "Exits 1 if it is not claimed.",
     .run = verb_ask,
     .op = OP_LOOKUP},
    {
        .name = "available",
        .details = "Prints yes or no for each name, and exits 1 unless all are available.",
        .run = verb_ask,
        .op = OP_AVAILABLE,
    },
    {.name = "id", .details = "Prints one to a line.", .run = verb_ask, .op = OP_NEXTID},
    {
        .name = "id",
        .subname = "decode",
        .operands = "ID",
        .summary = "Show an ID's time, worker and sequence.",
        .details = "Needs no daemon. If the store was made with --id-epoch or --id-bits, give\n"
                   "the same values; 'dibs status' shows them.",
        .run = verb_decode_id,
        .options = OPTION_BIT(OPTION_EPOCH) | OPTION_BIT(OPTION_BITS),
    },
    {
        .name = "status",
        .details =
            "If 'partial' is true, a shard is out of service and is missing from the totals.",
        .run = verb_ask,
        .op = OP_STATUS,
    },
    {
        .name = "clock",
        .subname = "accept",
        .details =
            "Check the machine's clock first: the daemon's never goes back. Prints the status.",
        .run = verb_ask,
        .op = OP_ACCEPTCLOCK,
    },
    {0},
};
