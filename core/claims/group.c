#include "core/claims/group.h"

#include "core/hash.h"

enum {
    MEMBER_SIZE = 40
};

static uint64_t digest(const struct group *group, struct text text)
{
    return hash_bytes(text.bytes, text.length, key_hash(group->holder));
}

static struct text key_of(const struct group *group, char key[KEY_MOST])
{
    char *end = text_copy(key, text_between(group->holder.bytes, key_name(group->holder).bytes));
    key[KEY_FACET_AT] = FACET_GROUP;
    return text_between(key, end);
}

bool group_read(struct ledger *ledger, struct text holder, struct group *group)
{
    group->holder = holder;
    char key[KEY_MOST];
    struct text value;
    if (!ledger_read(ledger, key_of(group, key), &value))
        return false;
    group->stored = value.length > 0;
    group->count = 0;
    group->has_own = false;
    group->own = (struct member){.name = digest(group, key_name(holder))};
    for (size_t at = 1; at + MEMBER_SIZE <= value.length && group->count < GROUP_MOST;
         at += MEMBER_SIZE) {
        struct member member;
        load_words(value.bytes + at, MEMBER_SIZE, &member, sizeof member);
        if (ledger_has_passed(ledger, member.until_ms))
            continue;
        group->has_own |= member.name == group->own.name;
        *(member.name == group->own.name ? &group->own : &group->others[group->count++]) = member;
    }
    return true;
}

static bool is_either(uint64_t skeleton, struct likeness likeness)
{
    return skeleton == likeness.of_name || skeleton == likeness.of_spelling;
}

bool group_refuses(const struct group *group, struct likeness likeness, struct text owner)
{
    uint64_t owner_digest = digest(group, owner);
    for (const struct member *other = group->others; other < group->others + group->count; other++)
        if (other->owner != owner_digest && (is_either(likeness.of_name, other->likeness) ||
                                             is_either(likeness.of_spelling, other->likeness)))
            return true;
    return group->count == GROUP_MOST;
}

void group_enter(struct group *group, struct likeness likeness)
{
    // FORCE can grant a name for which there is no room here.
    group->has_own = group->count < GROUP_MOST;
    group->own.likeness = likeness;
}

void group_write(struct ledger *ledger, struct group *group, struct text owner, uint64_t until_ms)
{
    char value[1 + GROUP_MOST * MEMBER_SIZE];
    value[0] = 0;
    char *end = value + 1;
    for (size_t i = 0; i < group->count; i++)
        end = store_words(end, MEMBER_SIZE, &group->others[i], sizeof(struct member));
    if (group->has_own && owner.length > 0) {
        group->own.owner = digest(group, owner);
        group->own.until_ms = until_ms;
        end = store_words(end, MEMBER_SIZE, &group->own, sizeof group->own);
    }
    char key[KEY_MOST];
    ledger_change(ledger, &(struct change){key_of(group, key),
                                           text_between(value, end == value + 1 ? value : end),
                                           group->stored ? PRIOR_OTHER : PRIOR_NONE, TEXT("")});
}
