#include "tools/dibs/invocation.h"

#include <getopt.h>
#include <inttypes.h>

enum {
    GETOPT_OPERAND = 1,
    GETOPT_FIRST_OPTION = 256,
};

bool verb_takes(const struct verb *verb, enum option_id option)
{
    const struct command *command = command_by_op(verb->op);
    enum field field = option_table[option].field;
    if (option_table[option].common || ((verb->needs | verb->options) & OPTION_BIT(option)))
        return true;
    return command && (command->options & FIELD_BIT(field));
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

// Of the verbs that fit, the one that asks for more is meant.
static enum status find_verb(struct invocation *invocation, struct fault *fault)
{
    unsigned given = 0;
    for (unsigned id = 0; id < OPTION_END; id++)
        given |= invocation->options[id] ? OPTION_BIT(id) : 0;
    const struct verb *namesake = NULL;
    for (const struct verb *verb = verb_table; verb->name; verb++) {
        if (!next_word_is(invocation, 0, verb->name))
            continue;
        namesake = verb;
        if ((!verb->subname || next_word_is(invocation, 1, verb->subname)) &&
            (verb->needs & given) == verb->needs)
            invocation->verb = verb;
    }
    if (!invocation->verb && invocation->options[OPTION_HELP])
        invocation->verb = namesake;
    char excerpt[TEXT_EXCERPT_SIZE];
    if (!namesake)
        return FAIL(fault, STATUS_ERR, "'%s' is not a command",
                    text_excerpt(text_of(invocation->operands[0]), excerpt));
    if (!invocation->verb)
        return FAIL(fault, STATUS_ERR, "the command is '%s %s'", namesake->name, namesake->subname);
    drop_words(invocation, min_u64(invocation->verb->subname ? 2 : 1, invocation->operand_count));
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

static enum status read_timeout(const char *duration, uint32_t *ms, struct fault *fault)
{
    static const struct {
        const char *suffix;
        uint32_t ms;
    } units[] = {{"ms", 1}, {"s", 1000}, {"", 1000}, {"m", 60 * 1000}, {"h", 3600 * 1000}};
    struct text digits = {duration, strspn(duration, "0123456789")};
    uint64_t number;
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (strcmp(duration + digits.length, units[i].suffix) == 0 &&
            text_to_number(digits, &number) && number > 0 &&
            !__builtin_mul_overflow(number, units[i].ms, ms))
            return STATUS_OK;
    char excerpt[TEXT_EXCERPT_SIZE];
    return FAIL(fault, STATUS_ERR, "--timeout must be a time such as 500ms, 10s or 5m, not '%s'",
                text_excerpt(text_of(duration), excerpt));
}

enum status invocation_connect(const struct invocation *invocation, const char *timeout,
                               struct dibs **client, struct fault *fault)
{
    _Static_assert(sizeof fault->text >= DIBS_MESSAGE_SIZE, "a fault holds a client's message");
    struct dibs_options options = {.server = invocation->options[OPTION_SERVER]};
    if (invocation->options[OPTION_TIMEOUT])
        timeout = invocation->options[OPTION_TIMEOUT];
    TRY(read_timeout(timeout, &options.timeout_ms, fault));
    return (enum status)dibs_open(client, &options, fault->text);
}
