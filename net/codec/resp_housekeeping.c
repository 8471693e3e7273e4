// The commands that Redis clients send by themselves, with the answers that they expect.
#include "net/codec/resp.h"

#include <ctype.h>
#include <fnmatch.h>

// What a client may take this server for, when it chooses which commands to try.
#define REDIS_VERSION "7.0.0"

enum {
    ECHO_MOST = 8192
};

struct talk {
    struct codec *codec;
    const struct text *words; // after the command's name
    size_t count;
    struct buffer *reply;
};

static void ok(const struct talk *talk)
{
    buffer_add(talk->reply, TEXT("+OK\r\n"));
}

static void refuse(const struct talk *talk, const char *message)
{
    resp_error(talk->reply, "ERR", message);
}

static void add_strings(const struct talk *talk, const char *key, const char *value)
{
    resp_bulk(talk->reply, text_of(key));
    resp_bulk(talk->reply, text_of(value));
}

static void echo(const struct talk *talk)
{
    if (talk->words[0].length > ECHO_MOST)
        refuse(talk, "a message is at most 8192 bytes");
    else
        resp_bulk(talk->reply, talk->words[0]);
}

static void ping(const struct talk *talk)
{
    if (talk->count == 1)
        echo(talk);
    else
        buffer_add(talk->reply, TEXT("+PONG\r\n"));
}

static void select_database(const struct talk *talk)
{
    if (text_equal(talk->words[0], TEXT("0")))
        ok(talk);
    else
        refuse(talk, "there is only database 0; keep sets of names apart with tenants");
}

static void turn_away(const struct talk *talk)
{
    resp_error(talk->reply, status_word(STATUS_NOAUTH), pass_problem(&talk->codec->pass));
}

// The password is a token, whatever the user. Where none is needed, it answers as a Redis with no
// password does; ioredis knows that error by its words, and goes on.
static bool authenticate(const struct talk *talk, const struct text *words, size_t count)
{
    struct pass *pass = &talk->codec->pass;
    if (pass->barred || pass->token != NULL) {
        if (!pass_log_in(pass, words[count - 1]))
            turn_away(talk);
        return !pass->barred;
    }
    if (count == 2 && text_equal(words[0], TEXT("default")))
        return true;
    refuse(talk, "AUTH called without any password configured for the default user");
    return false;
}

static void auth(const struct talk *talk)
{
    if (authenticate(talk, talk->words, talk->count))
        ok(talk);
}

static bool take_hello_options(const struct talk *talk)
{
    for (size_t i = 1; i < talk->count; i += 2) {
        if (text_is_word(talk->words[i], "AUTH") && i + 2 < talk->count) {
            if (!authenticate(talk, talk->words + ++i, 2))
                return false;
        } else if (!text_is_word(talk->words[i], "SETNAME") || i + 1 == talk->count) {
            refuse(talk, "usage: HELLO [2|3 [AUTH user password] [SETNAME name]]");
            return false;
        }
    }
    return true;
}

static void hello(const struct talk *talk)
{
    struct codec *codec = talk->codec;
    bool three = talk->count > 0 && text_equal(talk->words[0], TEXT("3"));
    if (talk->count > 0 && !three && !text_equal(talk->words[0], TEXT("2"))) {
        resp_error(talk->reply, "NOPROTO", "the protocol version is 2 or 3");
        return;
    }
    if (!take_hello_options(talk))
        return;
    if (codec->pass.barred) {
        turn_away(talk);
        return;
    }
    if (talk->count > 0)
        codec->dialect = three ? DIALECT_RESP3 : DIALECT_RESP2;
    resp_map(talk->reply, codec->dialect, 7);
    add_strings(talk, "server", "dibs");
    add_strings(talk, "version", DIBS_VERSION);
    resp_bulk(talk->reply, TEXT("proto"));
    resp_integer(talk->reply, codec->dialect == DIALECT_RESP3 ? 3 : 2);
    resp_bulk(talk->reply, TEXT("id"));
    resp_integer(talk->reply, 0);
    add_strings(talk, "mode", "standalone");
    add_strings(talk, "role", "master");
    resp_bulk(talk->reply, TEXT("modules"));
    resp_array(talk->reply, 0);
}

static void client(const struct talk *talk)
{
    if ((text_is_word(talk->words[0], "SETINFO") && talk->count == 3) ||
        (text_is_word(talk->words[0], "SETNAME") && talk->count == 2))
        ok(talk);
    else
        refuse(talk, "unknown subcommand; usage: CLIENT SETINFO key value | SETNAME name");
}

static void info(const struct talk *talk)
{
    resp_bulk(talk->reply, TEXT("# Server\r\nserver_name:dibs\r\ndibs_version:" DIBS_VERSION "\r\n"
                                "redis_version:" REDIS_VERSION "\r\nredis_mode:standalone\r\n\r\n"
                                "# Persistence\r\nloading:0\r\n\r\n"
                                "# Replication\r\nrole:master\r\n\r\n"
                                "# Cluster\r\ncluster_enabled:0\r\n"));
}

static bool is_asked_for(const struct talk *talk, const char *setting)
{
    for (size_t i = 1; i < talk->count; i++) {
        char pattern[TEXT_EXCERPT_SIZE];
        if (fnmatch(text_excerpt(talk->words[i], pattern), setting, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

static void config(const struct talk *talk)
{
    static const char *const settings[][2] = {
        {"appendonly", "yes"}, {"appendfsync", "always"},          {"save", ""},
        {"databases", "1"},    {"maxmemory-policy", "noeviction"},
    };
    if (!text_is_word(talk->words[0], "GET")) {
        refuse(talk, "unknown subcommand; usage: CONFIG GET pattern [pattern...]");
        return;
    }
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        count += is_asked_for(talk, settings[i][0]);
    resp_map(talk->reply, talk->codec->dialect, count);
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (is_asked_for(talk, settings[i][0]))
            add_strings(talk, settings[i][0], settings[i][1]);
}

static void add_command_name(const struct talk *talk, const struct command *command)
{
    size_t length = strlen(command->name);
    resp_bulk(talk->reply, text_of(command->name));
    char *name = talk->reply->bytes + talk->reply->length - strlen("\r\n") - length;
    for (size_t i = 0; i < length; i++)
        name[i] = (char)tolower(name[i]);
}

static void add_command_info(const struct talk *talk, const struct command *command)
{
    int64_t arity = 1;
    for (const enum field *field = command->arguments; *field != FIELD_NONE; field++)
        arity++;
    bool fixed = command->options == 0 && command->optional == FIELD_NONE &&
                 command->name_list == NAMES_FIXED;
    resp_array(talk->reply, 10);
    add_command_name(talk, command);
    resp_integer(talk->reply, fixed ? arity : -arity);
    resp_array(talk->reply, 1);
    buffer_add(talk->reply, command->changes ? TEXT("+write\r\n") : TEXT("+readonly\r\n"));
    // No keys to route by, and no categories, tips, key specifications or subcommands.
    buffer_add(talk->reply, TEXT(":0\r\n:0\r\n:0\r\n*0\r\n*0\r\n*0\r\n*0\r\n"));
}

static void add_command_docs(const struct talk *talk, const struct command *command)
{
    add_command_name(talk, command);
    resp_map(talk->reply, talk->codec->dialect, 3);
    add_strings(talk, "summary", command->summary);
    add_strings(talk, "since", DIBS_VERSION);
    add_strings(talk, "group", "dibs");
}

// With no names, every command. NULL for a name that is unknown.
static const struct command *nth_command(const struct talk *talk, size_t index)
{
    return talk->count > 1 ? command_by_name(talk->words[index + 1])
                           : command_by_op((unsigned)index + 1);
}

static void describe_commands(const struct talk *talk)
{
    size_t count = talk->count > 1 ? talk->count - 1 : OP_END - 1;
    if (talk->count == 0 || text_is_word(talk->words[0], "INFO")) {
        resp_array(talk->reply, count);
        for (size_t i = 0; i < count; i++)
            if (nth_command(talk, i) == NULL)
                resp_nil(talk->reply, talk->codec->dialect);
            else
                add_command_info(talk, nth_command(talk, i));
    } else if (text_is_word(talk->words[0], "DOCS")) {
        size_t known = 0;
        for (size_t i = 0; i < count; i++)
            known += nth_command(talk, i) != NULL;
        resp_map(talk->reply, talk->codec->dialect, known);
        for (size_t i = 0; i < count; i++)
            if (nth_command(talk, i) != NULL)
                add_command_docs(talk, nth_command(talk, i));
    } else if (text_is_word(talk->words[0], "COUNT")) {
        resp_integer(talk->reply, OP_END - 1);
    } else {
        refuse(talk,
               "unknown subcommand; usage: COMMAND [COUNT | INFO [name...] | DOCS [name...]]");
    }
}

static const struct {
    const char *name;
    size_t least_words;
    size_t most_words;
    void (*answer)(const struct talk *talk);
} answers[] = {
    {"PING", 0, 1, ping},      {"ECHO", 1, 1, echo},
    {"HELLO", 0, 6, hello},    {"AUTH", 1, 2, auth},
    {"CLIENT", 1, 16, client}, {"SELECT", 1, 1, select_database},
    {"INFO", 0, 32, info},     {"COMMAND", 0, 64, describe_commands},
    {"CONFIG", 2, 64, config},
};

enum decoded resp_housekeep(struct codec *codec, const struct text *words, size_t count,
                            struct buffer *reply)
{
    struct talk talk = {codec, words + 1, count - 1, reply};
    if (text_is_word(words[0], "QUIT")) {
        ok(&talk);
        return DECODED_LAST_REPLY;
    }
    // Nothing may run that the caller will take to have been undone.
    if (codec->in_multi || text_is_word(words[0], "MULTI")) {
        codec->in_multi = !text_is_word(words[0], "EXEC") && !text_is_word(words[0], "DISCARD");
        refuse(&talk, "dibs has no MULTI, and runs nothing from there up to EXEC or DISCARD; use a "
                      "plain pipeline (in redis-py, transaction=False)");
        return DECODED_REPLY;
    }
    if (codec->pass.barred && !text_is_word(words[0], "AUTH") && !text_is_word(words[0], "HELLO")) {
        turn_away(&talk);
        return DECODED_REPLY;
    }
    for (size_t i = 0; i < COUNT_OF(answers); i++) {
        if (!text_is_word(words[0], answers[i].name))
            continue;
        if (talk.count < answers[i].least_words || talk.count > answers[i].most_words)
            codec_error(codec->dialect, reply, STATUS_ERR, "wrong number of arguments for %s",
                        answers[i].name);
        else
            answers[i].answer(&talk);
        return DECODED_REPLY;
    }
    char name[TEXT_EXCERPT_SIZE];
    codec_error(codec->dialect, reply, STATUS_ERR,
                "unknown command '%s'; COMMAND DOCS lists those that dibs has",
                text_excerpt(words[0], name));
    return DECODED_REPLY;
}
