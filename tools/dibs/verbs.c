#include "tools/dibs/verbs.h"

#include "tools/dibs/steward/show.h"

#define PAIRS "Each of up to 16 names follows its own namespace: users alice emails a@example.com\n"
#define NEEDS_KEY "If the reply is lost, the request is repeated only with --key."
#define NEEDS_ID_OR_KEY "If the reply is lost, the request is repeated only with --id or --key."
#define WAITS                                                                                      \
    "Returns when the job is done, or exits 1 if it failed or was cancelled.\nCtrl-C leaves it "   \
    "running."

const struct verb verb_table[] = {
    {
        .heading = "Names",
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
    {.heading = "IDs", .name = "id", .details = "Prints one to a line.", .op = OP_NEXTID},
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
        .heading = "Namespaces",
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
        .heading = "Ranges",
        .name = "ranges",
        .details = "A range is an interval of the names' hashes, and is known by its start.\n"
                   "The move under way and the quarantines follow the table.",
        .show = show_ranges,
        .op = OP_RANGES,
    },
    {
        .name = "where",
        .details = "Shows the name's hash too. Nobody need hold the name.",
        .op = OP_WHERE,
    },
    {
        .name = "split",
        .details = "START is a hash in hexadecimal. Both parts stay on their shard.\n" WAITS,
        .show = show_job_when_done,
        .op = OP_SPLIT,
        .options = OPTION_BIT(OPTION_NO_WAIT),
    },
    {
        .name = "merge",
        .details = "Joins the range at START with the next if they share a shard, and else with\n"
                   "the one before.\n" WAITS,
        .show = show_job_when_done,
        .op = OP_MERGE,
        .options = OPTION_BIT(OPTION_NO_WAIT),
    },
    {
        .name = "move",
        .operands = "START --to NODE/SHARD",
        .details = "START is the range's, as 'dibs ranges' shows it. Its names are served\n"
                   "throughout, and a terminal shows progress.\n" WAITS,
        .show = show_job_when_done,
        .op = OP_MOVE,
        .options = OPTION_BIT(OPTION_TO) | OPTION_BIT(OPTION_NO_WAIT),
    },
    {
        .name = "move",
        .operands = "--cancel",
        .summary = "Stop the move or rebalance that is under way.",
        .details = "Exits 1 if there is none, or if the range has changed hands already. A move\n"
                   "may still finish first; 'dibs jobs' shows how it ended.",
        .show = show_cancel,
        .op = OP_CANCELMOVE,
        .needs = OPTION_BIT(OPTION_CANCEL),
    },
    {
        .name = "rebalance",
        .details = "Splits ranges as needed, and moves them one at a time.\n" WAITS,
        .show = show_rebalance,
        .op = OP_REBALANCE,
        .options = OPTION_BIT(OPTION_NO_WAIT),
    },
    {
        .name = "dedicate",
        .details = "For a hot name, so that it can be moved apart from its neighbours.\n" WAITS,
        .show = show_job_when_done,
        .op = OP_DEDICATE,
        .options = OPTION_BIT(OPTION_NO_WAIT),
    },
    {
        .name = "balancer",
        .operands = "[on|off]",
        .details = "Prints on or off. It is on in a new store, and a restart keeps the setting.",
        .show = show_balancer,
        .op = OP_BALANCER,
    },
    {
        .name = "jobs",
        .details = "Lists the last 32 and the last audit's verdict, or shows one in full.\n"
                   "A restart of the daemon forgets them.",
        .show = show_jobs,
        .op = OP_JOBS,
    },
    {
        .heading = "Audit and quarantine",
        .name = "audit",
        .details =
            "What it finds is quarantined. Exits 0 if all is well, 1 if it found something,\n"
            "and 3 if it found nothing but could not see every range.",
        .show = show_audit,
        .op = OP_AUDIT,
        .options = OPTION_BIT(OPTION_NO_WAIT),
    },
    {
        .name = "quarantine",
        .details = "Every request for it gets UNAVAILABLE until the quarantine is lifted.",
        .show = show_quarantines,
        .op = OP_QUARANTINE,
    },
    {
        .name = "quarantine",
        .summary = "List what is set aside, and why.",
        .details = "Each quarantine is an interval of hashes; 'dibs where' gives a name's.",
        .show = show_quarantines,
        .op = OP_RANGES,
        .bare = true,
    },
    {
        .name = "quarantine",
        .operands = "NAME --inspect",
        .details = "The name need not be quarantined. 'owns' marks the shard that answers for it.",
        .show = show_copies,
        .op = OP_INSPECT,
        .needs = OPTION_BIT(OPTION_INSPECT),
    },
    {
        .name = "quarantine",
        .operands = "NAME --choose OWNER",
        .details =
            "Then lifts the name's quarantine. The claim gets a new id, unless OWNER held it.",
        .show = show_choice,
        .op = OP_CHOOSE,
        .needs = OPTION_BIT(OPTION_CHOOSE),
        .options = OPTION_BIT(OPTION_CHOOSE),
    },
    {
        .name = "quarantine",
        .operands = "NAME --lift",
        .details = "A name inside a wider quarantine cannot be lifted alone.",
        .show = show_quarantines,
        .op = OP_LIFT,
        .needs = OPTION_BIT(OPTION_LIFT),
    },
    {
        .name = "quarantine",
        .operands = "--range START",
        .details = "START is the range's, as 'dibs ranges' shows it.",
        .show = show_quarantines,
        .op = OP_QUARANTINERANGE,
        .needs = OPTION_BIT(OPTION_RANGE),
        .options = OPTION_BIT(OPTION_RANGE),
    },
    {
        .name = "quarantine",
        .operands = "--range START --lift",
        .details = "START is the quarantine's, as 'dibs quarantine' lists it.",
        .show = show_quarantines,
        .op = OP_LIFTRANGE,
        .needs = OPTION_BIT(OPTION_RANGE) | OPTION_BIT(OPTION_LIFT),
        .options = OPTION_BIT(OPTION_RANGE),
    },
    {
        .heading = "Import, export and backup",
        .name = "import",
        .operands = "FILE",
        .summary = "Enter names from CSV, TSV or JSON Lines. It never overwrites.",
        .details = "Reads the columns 'name' and 'owner', and all of an export's. - is standard\n"
                   "input. Each conflict or refusal is reported with its line. Exits 1 for a\n"
                   "conflict, 2 for a refusal, and 3 if it could not finish; it is safe to run\n"
                   "again.",
        .run = verb_import,
        .op = OP_IMPORT,
        .options = OPTION_BITS_FROM(OPTION_FORMAT, OPTION_EXPIRES_COLUMN),
        .shuns = OPTION_BIT(OPTION_ID),
    },
    {
        .name = "export",
        .operands = "[--owner OWNER]",
        .summary = "Print every claim and reservation, as JSON Lines.",
        .details = "Covers every namespace unless -n is given. 'dibs import' reads it back. It is\n"
                   "whole only if it exits 0.",
        .run = verb_export,
        .op = OP_EXPORT,
        .options = OPTION_BIT(OPTION_OWNER),
    },
    {
        .name = "close",
        .details = "With -n, that namespace. Until it is opened, a name that nobody holds gets\n"
                   "TRYAGAIN, also after a restart. Imports go on.",
        .show = show_closure,
        .op = OP_CLOSE,
    },
    {
        .name = "open",
        .details = "With -n, that namespace. Prints what is still closed.",
        .show = show_closure,
        .op = OP_OPEN,
    },
    {
        .name = "erase",
        .details = "Removes the owner's claim, reservation or cool-down, or exits 1 if there is\n"
                   "none. Its bytes stay in the store's files until 'dibs purge'.\n" NEEDS_KEY,
        .op = OP_ERASE,
    },
    {
        .name = "erase",
        .operands = "--file FILE",
        .summary = "Erase each name in a table of names and owners.",
        .details = "Reads what 'dibs import' reads, such as 'dibs export --owner OWNER'.",
        .run = verb_import,
        .op = OP_ERASE,
        .needs = OPTION_BIT(OPTION_FILE),
        .options = OPTION_BITS_FROM(OPTION_FORMAT, OPTION_REPORT),
    },
    {
        .name = "purge",
        .details = "Backups and exports that were taken before keep them.\n" WAITS,
        .show = show_job_when_done,
        .op = OP_PURGE,
        .shuns = OPTION_BIT(OPTION_NAMESPACE),
        .options = OPTION_BIT(OPTION_NO_WAIT),
    },
    {
        .name = "backup",
        .details =
            "The daemon writes it, and copies only what the folder lacks. A relative FOLDER\n"
            "is taken from this command's working folder.\n" WAITS,
        .show = show_job_when_done,
        .op = OP_BACKUP,
        .shuns = OPTION_BIT(OPTION_NAMESPACE),
        .options = OPTION_BIT(OPTION_NO_WAIT),
    },
    {
        .heading = "Tokens",
        .name = "token",
        .subname = "create",
        .details = "Prints the token alone. Once there is one, every client needs one, so make an\n"
                   "admin's first.",
        .show = show_new_token,
        .op = OP_TOKENCREATE,
        .options = OPTION_BIT(OPTION_ROLE) | OPTION_BIT(OPTION_SCOPES),
        .shuns = OPTION_BIT(OPTION_NAMESPACE),
    },
    {
        .name = "token",
        .subname = "list",
        .details = "Prints a row for each, with its role and scopes.",
        .list = "tokens",
        .op = OP_TOKENLIST,
    },
    {
        .name = "token",
        .subname = "revoke",
        .details = "Exits 1 if no token has that label.",
        .show = show_revocation,
        .op = OP_TOKENREVOKE,
    },
    {
        .heading = "The daemon",
        .name = "top",
        .details =
            "On a terminal it redraws every second, until Ctrl-C. Idle ranges are left out,\n"
            "and the counts of names are estimates.",
        .show = show_top,
        .op = OP_TOP,
        .options = OPTION_BIT(OPTION_ONCE),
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
        .show = show_status,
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
