// An account's life with libdibs. docs/guide.md explains it.
#include <dibs.h>
#include <inttypes.h>
#include <stdio.h>

static const char usage[] = "usage: signup HOST:PORT signup ACCOUNT USERNAME EMAIL VISITOR\n"
                            "       signup HOST:PORT rename ACCOUNT OLD NEW REQUEST\n"
                            "       signup HOST:PORT delete ACCOUNT USERNAME EMAIL REQUEST\n";

enum {
    HOLD_MS = 15 * 60 * 1000,
};

enum outcome {
    DONE,
    REFUSED,
    WRONG,
    TRY_LATER,
};

// Stands in for a payment provider.
static bool charge(const char *account)
{
    printf("charge %s? [y/n]\n", account);
    (void)fflush(stdout);
    return getchar() == 'y';
}

static void refund(const char *account)
{
    printf("refunded %s\n", account);
}

static enum outcome explain(const struct dibs_reply *reply, const char *first, const char *second)
{
    if (reply->status == DIBS_NO) {
        printf("%s: %s\n", reply->index == 0 ? first : second, dibs_reason_word(reply->reason));
        return REFUSED;
    }
    if (reply->status == DIBS_RATELIMIT)
        printf("too many signups; wait %" PRIu64 " ms\n", reply->wait_ms);
    else
        printf("%s %s\n", dibs_status_word(reply->status), reply->message);
    return reply->status >= DIBS_TRYAGAIN ? TRY_LATER : WRONG;
}

static enum outcome sign_up(struct dibs *dibs, const char *account, const char *username,
                            const char *email, const char *visitor)
{
    struct dibs_reply reply;
    const struct dibs_name names[] = {{"users", username}, {"emails", email}};
    if (dibs_reserve_all(dibs, names, 2, account, HOLD_MS, visitor, &reply) != DIBS_OK)
        return explain(&reply, username, email);

    if (!charge(account)) {
        dibs_cancel_all(dibs, names, 2, account, NULL, &reply);
        puts("not paid");
        return REFUSED;
    }

    if (dibs_confirm_all(dibs, names, 2, account, &reply) == DIBS_NO) {
        refund(account);
        dibs_cancel_all(dibs, names, 2, account, NULL, &reply);
        return REFUSED;
    }
    if (reply.status != DIBS_OK)
        return explain(&reply, username, email);
    printf("welcome, with id %" PRIu64 "\n", dibs_reply_id(&reply, 0));
    return DONE;
}

static enum outcome rename_user(struct dibs *dibs, const char *account, const char *old,
                                const char *new, const char *request)
{
    struct dibs_reply reply;
    if (dibs_swap(dibs, "users", old, new, account, request, &reply) != DIBS_OK)
        return explain(&reply, old, new);
    printf("renamed, with id %" PRIu64 "\n", reply.id);
    return DONE;
}

static enum outcome delete_user(struct dibs *dibs, const char *account, const char *username,
                                const char *email, const char *request)
{
    struct dibs_reply reply;
    const struct dibs_name names[] = {{"users", username}, {"emails", email}};
    if (dibs_release_all(dibs, names, 2, account, request, &reply) != DIBS_OK)
        return explain(&reply, username, email);
    printf("released %d of 2\n", reply.flags[0] + reply.flags[1]);
    return DONE;
}

static enum outcome run(struct dibs *dibs, const char *action, char **words)
{
    if (strcmp(action, "signup") == 0)
        return sign_up(dibs, words[0], words[1], words[2], words[3]);
    if (strcmp(action, "rename") == 0)
        return rename_user(dibs, words[0], words[1], words[2], words[3]);
    if (strcmp(action, "delete") == 0)
        return delete_user(dibs, words[0], words[1], words[2], words[3]);
    (void)fputs(usage, stderr);
    return WRONG;
}

int main(int argc, char **argv)
{
    if (argc != 7) {
        (void)fputs(usage, stderr);
        return WRONG;
    }
    struct dibs *dibs;
    char message[DIBS_MESSAGE_SIZE];
    if (dibs_open(&dibs, &(struct dibs_options){.server = argv[1]}, message) != DIBS_OK) {
        puts(message);
        return WRONG;
    }
    enum outcome outcome = run(dibs, argv[2], argv + 3);
    dibs_close(dibs);
    return (int)outcome;
}
