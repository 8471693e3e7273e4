#include "tools/dibs/invocation.h"

#include "core/duration.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    GETOPT_OPERAND = 1,
    GETOPT_FIRST_OPTION = 256,
    TOKEN_SIZE = 256,
};

bool verb_takes(const struct verb *verb, enum option_id option)
{
    const struct command *command = command_by_op(verb->op);
    enum field field = option_table[option].field;
    if ((option == OPTION_NAMESPACE && verb->ns_operand) || verb->shuns & OPTION_BIT(option))
        return false;
    if (option_table[option].common || ((verb->needs | verb->options) & OPTION_BIT(option)))
        return true;
    return command && (command->options & FIELD_BIT(field));
}

bool verb_has_operand(const struct verb *verb, enum field field)
{
    for (enum option_id id = 0; id < OPTION_END; id++)
        if (verb->options & OPTION_BIT(id) && option_table[id].field == field)
            return false;
    return field == FIELD_NAMESPACE ? verb->ns_operand : field != FIELD_NONE;
}

// OPTION_END if getopt's code stands for none.
static enum option_id option_of(int code)
{
    enum option_id id = 0;
    while (id < OPTION_END && code != GETOPT_FIRST_OPTION + (int)id &&
           (code == 0 || code != option_table[id].letter))
        id++;
    return id;
}

static enum status describe_bad_option(const char *argument, struct fault *fault)
{
    enum option_id id = option_of(optopt);
    char excerpt[TEXT_EXCERPT_SIZE];
    if (id < OPTION_END)
        return FAIL(fault, STATUS_ERR, "--%s takes %s value", option_table[id].name,
                    option_table[id].value ? "a" : "no");
    return FAIL(fault, STATUS_ERR,
                "'%s' is not an option; put -- before a name that starts with a dash",
                text_excerpt(text_of(argument), excerpt));
}

// The leading dash has getopt give operands in turn, even under POSIXLY_CORRECT.
static void make_getopt_tables(struct option *longs, char *letters)
{
    letters = stpcpy(letters, "-:");
    for (int id = 0; id < OPTION_END; id++) {
        const struct option_info *info = &option_table[id];
        longs[id] = (struct option){info->name, info->value ? required_argument : no_argument, NULL,
                                    GETOPT_FIRST_OPTION + id};
        if (info->letter) {
            *letters++ = info->letter;
            letters = stpcpy(letters, info->value ? ":" : "");
        }
    }
}

static enum status read_options(struct invocation *invocation, int argc, char **argv,
                                struct fault *fault)
{
    struct option longs[OPTION_END + 1] = {0};
    char letters[2 * OPTION_END + 3];
    make_getopt_tables(longs, letters);
    enum status status = STATUS_OK;
    for (int at = optind, code; (code = getopt_long(argc, argv, letters, longs, NULL)) != -1;
         at = optind) {
        enum option_id id = option_of(code);
        if (code == GETOPT_OPERAND)
            invocation->operands[invocation->operand_count++] = optarg;
        else if (id < OPTION_END && !(optarg && invocation->options[id]))
            invocation->options[id] = optarg ? optarg : "";
        else if (status == STATUS_OK && id < OPTION_END)
            status = FAIL(fault, STATUS_ERR, "--%s is given twice", option_table[id].name);
        else if (status == STATUS_OK)
            status = describe_bad_option(argv[at], fault);
    }
    while (optind < argc)
        invocation->operands[invocation->operand_count++] = argv[optind++];
    return status;
}

static bool next_word_is(const struct invocation *invocation, size_t index, const char *word)
{
    return index < invocation->operand_count && strcmp(invocation->operands[index], word) == 0;
}

static void drop_words(struct invocation *invocation, size_t count)
{
    invocation->operands += count;
    invocation->operand_count -= count;
}

static enum status offer_subnames(const char *name, struct fault *fault)
{
    const char *before = "the command is";
    struct fault so_far = {""};
    for (const struct verb *verb = verb_table; verb->name; verb++) {
        if (strcmp(verb->name, name) != 0)
            continue;
        fault_describe(fault, "%s%s '%s %s'", so_far.text, before, name, verb->subname);
        so_far = *fault;
        before = " or";
    }
    return STATUS_ERR;
}

// Of the verbs that fit, the one that asks for more is meant.
static enum status find_verb(struct invocation *invocation, struct fault *fault)
{
    uint64_t given = 0;
    for (unsigned id = 0; id < OPTION_END; id++)
        given |= invocation->options[id] ? OPTION_BIT(id) : 0;
    const struct verb *namesake = NULL;
    for (const struct verb *verb = verb_table; verb->name; verb++) {
        if (!next_word_is(invocation, 0, verb->name))
            continue;
        namesake = verb;
        if ((!verb->subname || next_word_is(invocation, 1, verb->subname)) &&
            (!verb->bare || invocation->operand_count == 1) && (verb->needs & given) == verb->needs)
            invocation->verb = verb;
    }
    invocation->has_subname = invocation->verb && invocation->verb->subname;
    if (!invocation->verb && invocation->options[OPTION_HELP])
        invocation->verb = namesake;
    char excerpt[TEXT_EXCERPT_SIZE];
    if (!namesake)
        return FAIL(fault, STATUS_ERR, "'%s' is not a command",
                    text_excerpt(text_of(invocation->operands[0]), excerpt));
    if (!invocation->verb)
        return offer_subnames(namesake->name, fault);
    drop_words(invocation, invocation->has_subname ? 2 : 1);
    return STATUS_OK;
}

enum status invocation_parse(struct invocation *invocation, int argc, char **argv,
                             struct fault *fault)
{
    *invocation = (struct invocation){.operands = argv};
    TRY(read_options(invocation, argc, argv, fault));
    if (next_word_is(invocation, 0, "help")) {
        invocation->options[OPTION_HELP] = "";
        drop_words(invocation, 1);
    }
    if (invocation->operand_count == 0)
        return STATUS_OK;
    TRY(find_verb(invocation, fault));
    for (enum option_id id = 0; id < OPTION_END; id++)
        if (invocation->options[id] && !verb_takes(invocation->verb, id))
            return FAIL(fault, STATUS_ERR, "--%s does not go with this command",
                        option_table[id].name);
    return STATUS_OK;
}

enum status invocation_number(const char *what, const char *digits, uint64_t least,
                              uint64_t *number, struct fault *fault)
{
    char excerpt[TEXT_EXCERPT_SIZE];
    if (!text_to_number(text_of(digits), number) || *number < least)
        return FAIL(fault, STATUS_ERR,
                    "%s must be a whole number from %" PRIu64 " that fits in 64 bits, not '%s'",
                    what, least, text_excerpt(text_of(digits), excerpt));
    return STATUS_OK;
}

enum status invocation_duration(const char *what, const char *duration, uint64_t *ms,
                                struct fault *fault)
{
    char excerpt[TEXT_EXCERPT_SIZE];
    if (!duration_parse(text_of(duration), ms) || *ms == 0)
        return FAIL(fault, STATUS_ERR, "%s must be a time such as 500ms, 10s, 15m or 2d, not '%s'",
                    what, text_excerpt(text_of(duration), excerpt));
    return STATUS_OK;
}

enum status invocation_place(const char *what, const char *place, uint64_t *shard,
                             struct fault *fault)
{
    char excerpt[TEXT_EXCERPT_SIZE];
    const char *slash = strchr(place, '/');
    uint64_t node = 0;
    if ((slash && !text_to_number(text_between(place, slash), &node)) ||
        !text_to_number(text_of(slash ? slash + 1 : place), shard))
        return FAIL(fault, STATUS_ERR, "%s must be NODE/SHARD or SHARD, such as 0/1, not '%s'",
                    what, text_excerpt(text_of(place), excerpt));
    if (node != 0)
        return FAIL(fault, STATUS_ERR, "there is no node %" PRIu64 "; the only one is 0", node);
    return STATUS_OK;
}

// Its messages never show what the file holds.
static enum status read_token(const char *path, char token[TOKEN_SIZE], struct fault *fault)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(fault, STATUS_ERR, "cannot open the token file '%.300s': %m", path);
    char more;
    int words = fscanf(file, "%255s %c", token, &more);
    (void)fclose(file);
    if (words != 1)
        return FAIL(fault, STATUS_ERR, "'%.300s' must hold one token, and nothing else", path);
    return STATUS_OK;
}

enum status invocation_connect(const struct invocation *invocation, const char *timeout,
                               struct dibs **client, struct fault *fault)
{
    _Static_assert(sizeof fault->text >= DIBS_MESSAGE_SIZE, "a fault holds a client's message");
    char token[TOKEN_SIZE];
    const char *inherited = getenv("DIBS_TOKEN");
    struct dibs_options options = {
        .server = invocation->options[OPTION_SERVER],
        .token = inherited && *inherited ? inherited : NULL,
        .tls = invocation->options[OPTION_TLS],
        .tls_ca = invocation->options[OPTION_TLS_CA],
        .tls_name = invocation->options[OPTION_TLS_NAME],
    };
    if (invocation->options[OPTION_TOKEN_FILE]) {
        TRY(read_token(invocation->options[OPTION_TOKEN_FILE], token, fault));
        options.token = token;
    }
    // The daemon may have to build its tables of look-alikes first, and is silent meanwhile.
    bool is_slow = invocation->verb->op == OP_NSCREATE;
    if (is_slow)
        timeout = FILE_TIMEOUT;
    if (invocation->options[OPTION_TIMEOUT])
        timeout = invocation->options[OPTION_TIMEOUT];
    uint64_t timeout_ms;
    uint64_t seconds;
    if (text_to_number(text_of(timeout), &seconds) && seconds > 0)
        timeout_ms = min_u64(seconds, UINT32_MAX) * 1000;
    else
        TRY(invocation_duration("--timeout", timeout, &timeout_ms, fault));
    options.timeout_ms = (uint32_t)min_u64(timeout_ms, UINT32_MAX);
    options.silence_ms = is_slow ? options.timeout_ms : 0;
    return (enum status)dibs_open(client, &options, fault->text);
}
