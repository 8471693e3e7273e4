#include "tools/dibsd/flags.h"

#include <stdio.h>

enum {
    INIT = 1 << VERB_INIT,
    SERVE = 1 << VERB_SERVE,
    RESTORE = 1 << VERB_RESTORE,
    CHECK = 1 << VERB_CHECK,
    EVERY = (1 << VERB_COUNT) - 1,
    LEFT_COLUMN = 34,
};

const struct verb_info verb_table[VERB_COUNT] = {
    [VERB_INIT] = {"init", "--data DIR", "Make a store in an empty folder or a new one.",
                   "It never overwrites one. The layout of IDs is fixed for good."},
    [VERB_SERVE] = {"serve", "--data DIR", "Serve a store.",
                    "It never makes one. SIGHUP reloads the tokens and the certificate. SIGTERM\n"
                    "answers what is in flight, and then ends it."},
    [VERB_RESTORE] = {"restore", "--data DIR --from BACKUP", "Make a store from a backup.",
                      "The folder must be empty or new. The store starts closed."},
    [VERB_CHECK] =
        {"check", "--data DIR", "Read all of a store or of its backups.",
         "It names a file that is damaged, and changes nothing. Stop the store's daemon first."},
};

const struct flag_info flag_table[FLAG_COUNT] = {
    [FLAG_DATA] = {"data", "DIR", EVERY, "The store's folder."},
    [FLAG_CONFIG] = {"config", "FILE", EVERY, "Read 'option = value' lines; the command line wins.",
                     .one_off = true},
    [FLAG_FROM] = {"from", "BACKUP", RESTORE,
                   "A folder of backups, for its newest, or one manifest.", .one_off = true},
    [FLAG_BACKUP] = {"backup", "BACKUP", CHECK,
                     "Check a folder of backups, or one manifest, instead.", .one_off = true},
    [FLAG_ID_EPOCH] = {"id-epoch", "UNIX-MS", INIT, "When IDs start counting (2026-01-01 UTC)."},
    [FLAG_ID_BITS] = {"id-bits", "T,W,S", INIT,
                      "An ID's bits of time, worker and sequence (41,10,12)."},
    [FLAG_ID_WORKERS] = {"id-workers", "FIRST-LAST", INIT,
                         "The worker ids that this store may use (all)."},
    [FLAG_LISTEN] = {"listen", "HOST:PORT", SERVE,
                     "For the binary protocol and RESP, or off (" DEFAULT_LISTEN ")."},
    [FLAG_UNIX] = {"unix", "PATH", SERVE, "A Unix socket for them too."},
    [FLAG_HTTP] = {"http", "HOST:PORT", SERVE,
                   "For metrics and the status page, or off (" DEFAULT_HTTP ")."},
    [FLAG_TLS_CERT] = {"tls-cert", "FILE", SERVE, "The certificate and its chain, as PEM."},
    [FLAG_TLS_KEY] = {"tls-key", "FILE", SERVE, "Its private key, as PEM."},
    [FLAG_INSECURE_NO_TLS] = {"insecure-no-tls", NULL, SERVE,
                              "Let clients beyond loopback connect without TLS."},
    [FLAG_INSECURE_NO_TOKENS] = {"insecure-no-tokens", NULL, SERVE,
                                 "Listen beyond loopback although the store has no token."},
    [FLAG_CPUS] = {"cpus", "LIST", SERVE,
                   "A reactor runs on each: 0,1 or 0-3 (all that it may use)."},
    [FLAG_MEMORY] = {"memory", "SIZE", SERVE,
                     "For the whole process, with K, M, G or T (" DEFAULT_MEMORY ")."},
};

static void print_entry(const char *before, const char *name, const char *value, const char *help)
{
    int width = printf("  %s%s %s", before, name, value ? value : "");
    printf("%*s  %s\n", width < LEFT_COLUMN ? LEFT_COLUMN - width : 0, "", help);
}

static void print_verb(enum verb verb)
{
    const struct verb_info *info = &verb_table[verb];
    printf("Usage: dibsd %s %s [OPTION...]\n\n%s\n%s\n\n", info->name, info->operands,
           info->summary, info->details);
    for (enum flag flag = 0; flag < FLAG_COUNT; flag++)
        if (verb_takes(verb, flag))
            print_entry("--", flag_table[flag].name, flag_table[flag].value, flag_table[flag].help);
}

static void print_program(void)
{
    puts("Usage: dibsd COMMAND [OPTION...]\n\n"
         "Decides who gets a unique name, and hands out Snowflake IDs.\n"
         "'dibsd COMMAND --help' lists the options of each command.\n\n"
         "Commands:");
    for (const struct verb_info *verb = verb_table; verb < verb_table + VERB_COUNT; verb++)
        print_entry("", verb->name, verb->operands, verb->summary);
    puts("\nOptions:");
    print_entry("-h, --", "help", NULL, "Show this help.");
    print_entry("--", "version", NULL, "Show the version.");
    puts("\nExits 0 for success, 1 for a refusal or a failure, and 2 for wrong usage.");
}

void flags_help(enum verb verb)
{
    if (verb == VERB_COUNT)
        print_program();
    else
        print_verb(verb);
}
