#include "bench/load/workload.h"

static void ask_about(const struct names *names, enum op op, uint64_t subject,
                      struct question *question)
{
    question->subject = subject;
    question->query = (struct query){.op = op, .name = names_name(names, subject, question->name)};
}

static uint64_t pick_name(const struct names *names, uint64_t number)
{
    uint64_t state = names->seed + number;
    return random_next(&state) % names->count;
}

static void ask_fresh(const struct material *material, uint64_t number, struct question *question)
{
    ask_about(&material->names, OP_CLAIM, number, question);
    question->query.owner = names_owner(&material->names, number, question->owner);
}

static const char *check_fresh(const struct material *material, const struct question *question,
                               const struct reply *reply, struct history *history)
{
    (void)material, (void)question, (void)history;
    return reply->status == STATUS_OK ? NULL : "a name that should be fresh was refused";
}

static void ask_taken(const struct material *material, uint64_t number, struct question *question)
{
    ask_about(&material->names, OP_CLAIM, pick_name(&material->names, number), question);
    question->query.owner = TEXT("rival-000000000000");
}

static const char *check_taken(const struct material *material, const struct question *question,
                               const struct reply *reply, struct history *history)
{
    (void)material, (void)question, (void)history;
    return reply->status == STATUS_NO ? NULL : "a taken name was granted to a second owner";
}

static void ask_lookup(const struct material *material, uint64_t number, struct question *question)
{
    ask_about(&material->names, OP_OWNER, pick_name(&material->names, number), question);
}

static const char *check_lookup(const struct material *material, const struct question *question,
                                const struct reply *reply, struct history *history)
{
    (void)history;
    char scratch[NAMES_SCRATCH_SIZE];
    if (reply->status != STATUS_OK)
        return "a claimed name has no owner";
    if (!text_equal(reply->text, names_owner(&material->names, question->subject, scratch)))
        return "a claimed name has another owner";
    return NULL;
}

static void ask_ids(const struct material *material, uint64_t number, struct question *question)
{
    (void)number;
    question->query = (struct query){.op = OP_NEXTID, .count = material->batch};
}

static const char *check_ids(const struct material *material, const struct question *question,
                             const struct reply *reply, struct history *history)
{
    (void)material;
    if (reply->status != STATUS_OK || reply->ids != question->query.count)
        return "the number of IDs is not the one asked for";
    if (reply->disordered || reply->first_id <= history->last_id)
        return "the IDs of one connection do not rise";
    history->last_id = reply->last_id;
    return NULL;
}

const struct workload workloads[WORKLOAD_END] = {
    [WORKLOAD_FRESH] =
        {
            .name = "fresh",
            .summary = "claim new names; each must be granted",
            .spends_name = true,
            .ask = ask_fresh,
            .check = check_fresh,
        },
    [WORKLOAD_TAKEN] =
        {
            .name = "taken",
            .summary = "claim names that others hold; each must be refused",
            .preloads = true,
            .ask = ask_taken,
            .check = check_taken,
        },
    [WORKLOAD_LOOKUP] =
        {
            .name = "lookup",
            .summary = "ask who holds a name; the owner must be right",
            .preloads = true,
            .ask = ask_lookup,
            .check = check_lookup,
        },
    [WORKLOAD_IDS] =
        {
            .name = "ids",
            .summary = "take IDs; those of a connection must rise",
            .ask = ask_ids,
            .check = check_ids,
        },
};
