#include "tools/dibs/verbs.h"

#define PAIRS "Each of up to 16 names follows its own namespace: users alice emails a@example.com\n"
#define NEEDS_KEY "If the reply is lost, the request is repeated only with --key."
#define NEEDS_ID_OR_KEY "If the reply is lost, the request is repeated only with --id or --key."

const struct verb verb_table[] = {
    {
        .name = "claim",
        .details = "Prints the claim's id, or exits 1 if the name is taken. The holder may repeat\n"
                   "it, and gets the same id. It makes the owner's own reservation final.",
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
        .name = "reserve",
        .operands = "NAME OWNER --ttl TIME",
        .details = "Prints the reservation's id, or exits 1 if the name is taken. The holder may\n"
                   "repeat it to move the deadline later.",
        .op = OP_RESERVE,
        .options = OPTION_BIT(OPTION_TTL),
    },
    {
        .name = "confirm",
        .details =
            "Prints the id, which stays the same. Exits 1 if the reservation has run out or\n"
            "was never the owner's.",
        .op = OP_CONFIRM,
    },
    {
        .name = "cancel",
        .details = "Exits 1 if the owner has no such reservation.\n" NEEDS_ID_OR_KEY,
        .op = OP_CANCEL,
    },
    {
        .name = "release",
        .details = "Frees a claim or a reservation. Exits 1 if the owner does not hold "
                   "it.\n" NEEDS_ID_OR_KEY,
        .op = OP_RELEASE,
    },
    {
        .name = "swap",
        .operands = "OLD NEW OWNER",
        .details = "Prints the new name's id. A change of spelling alone keeps the id.\n" NEEDS_KEY,
        .op = OP_SWAP,
    },
    {
        .name = "transfer",
        .operands = "NAME FROM TO",
        .details = "Prints the new id, or exits 1 if neither FROM nor TO holds the "
                   "name.\n" NEEDS_ID_OR_KEY,
        .op = OP_TRANSFER,
    },
    {
        .name = "claim-suffix",
        .operands = "STEM OWNER",
        .details = "Prints the name and its id, with a tab between. The owner may repeat it, and\n"
                   "gets the same name. Exits 1 if every number is taken.",
        .op = OP_CLAIMSUFFIX,
    },
    {
        .name = "mclaim",
        .operands = "OWNER (NS NAME)...",
        .details = PAIRS "Prints an id for each, or exits 1 and says which one is taken.",
        .op = OP_MCLAIM,
        .ns_operand = true,
    },
    {
        .name = "mreserve",
        .operands = "OWNER (NS NAME)... --ttl TIME",
        .details = PAIRS "Prints an id for each, or exits 1 and says which one is taken.",
        .op = OP_MRESERVE,
        .ns_operand = true,
        .options = OPTION_BIT(OPTION_TTL),
    },
    {
        .name = "mconfirm",
        .operands = "OWNER (NS NAME)...",
        .details =
            PAIRS "Prints an id for each, or exits 1 and says which one the owner does not hold.",
        .op = OP_MCONFIRM,
        .ns_operand = true,
    },
    {
        .name = "mcancel",
        .operands = "OWNER (NS NAME)...",
        .details =
            PAIRS "Prints yes or no for each, and exits 1 unless all were given up.\n" NEEDS_KEY,
        .list = "cancelled",
        .op = OP_MCANCEL,
        .ns_operand = true,
    },
    {
        .name = "mrelease",
        .operands = "OWNER (NS NAME)...",
        .details =
            PAIRS "Prints yes or no for each, and exits 1 unless all were given up.\n" NEEDS_KEY,
        .list = "released",
        .op = OP_MRELEASE,
        .ns_operand = true,
    },
    {.name = "owner", .details = "Exits 1 if nobody has.", .op = OP_OWNER},
    {.name = "lookup",
     .details = "Exits 1 if it is neither claimed nor reserved.",
     .op = OP_LOOKUP},
    {
        .name = "available",
        .details = "Prints yes or no for each name, and exits 1 unless all are available.",
        .list = "available",
        .op = OP_AVAILABLE,
    },
    {.name = "id", .details = "Prints one to a line.", .op = OP_NEXTID},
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
        .name = "namespace",
        .subname = "create",
        .details = "Prints its policy. The preset, the folding and the look-alike guard are fixed\n"
                   "for good. It is safe to repeat with the same settings.",
        .op = OP_NSCREATE,
        .ns_operand = true,
        .options = OPTION_BITS_FROM(OPTION_PRESET, OPTION_RESERVE_RATE),
    },
    {
        .name = "namespace",
        .subname = "set",
        .operands = "NS --SETTING VALUE...",
        .details = "Prints the new policy. What is not given stays as it is, and so do the names\n"
                   "that are held already.",
        .op = OP_NSSET,
        .ns_operand = true,
        .options = OPTION_BITS_FROM(OPTION_MIN_LENGTH, OPTION_RESERVE_RATE),
    },
    {
        .name = "namespace",
        .subname = "list",
        .details = "With NS, it shows the allowed characters and the reserved words too.",
        .list = "namespaces",
        .op = OP_NSLIST,
        .ns_operand = true,
    },
    {
        .name = "top",
        .subname = "clients",
        .details =
            "Counts the reservations that were made with --client since the daemon started.\n"
            "The counts are estimates.",
        .list = "clients",
        .op = OP_TOPCLIENTS,
    },
    {
        .name = "status",
        .details =
            "If 'partial' is true, a shard is out of service and is missing from the totals.",
        .op = OP_STATUS,
    },
    {
        .name = "clock",
        .subname = "accept",
        .details =
            "Check the machine's clock first: the daemon's never goes back. Prints the status.",
        .op = OP_ACCEPTCLOCK,
    },
    {0},
};
