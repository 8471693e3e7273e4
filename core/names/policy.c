#include "core/names/policy.h"

#include "core/hash.h"
#include "core/memory.h"
#include "core/utf8.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <unicode/uset.h>
#include <unicode/ustring.h>

enum {
    SET_UNITS_MOST = 0x8001, // all that ICU can serialize
    QUICK_COUNT = 0x800,     // the code points of one or two bytes
};

// One block, which ends with the slots, the set's units, the pattern and the words.
struct name_rules {
    struct name_terms terms;
    uint64_t quick[QUICK_COUNT / 64]; // a bit for each that is allowed
    USerializedSet set; // a quarter the size of a USet; unused if any character is allowed
    size_t size;
    size_t slot_count; // a power of two, or 0 if there are no words
    atomic_uint users;
    uint64_t slots[]; // the reserved words' keys, by open addressing; 0 is free
};

// Policy sees no spelling, so where case is folded a word stands for all that could be spelled to
// look like it. A collision would only refuse one more name.
static uint64_t key_of(const struct policy *policy, const struct skeletons *skeletons,
                       struct text name)
{
    uint64_t key;
    if (!policy->look_alike)
        key = hash_bytes(name.bytes, name.length, 0);
    else if (policy->fold == FOLD_EXACT)
        key = skeleton_digest(skeletons, name, 0);
    else
        key = skeleton_hash(skeletons, name, 0);
    return max_u64(key, 1);
}

// Where the key is, or else where it belongs.
static size_t slot_of(const struct name_rules *rules, uint64_t key)
{
    size_t at = key & (rules->slot_count - 1);
    while (rules->slots[at] != 0 && rules->slots[at] != key)
        at = (at + 1) & (rules->slot_count - 1);
    return at;
}

static bool is_in_set(const struct name_rules *rules, UChar32 c)
{
    return !rules->terms.characters || uset_serializedContains(&rules->set, c);
}

static bool allows(const struct name_rules *rules, UChar32 c)
{
    uint32_t bit = (uint32_t)c;
    return bit < QUICK_COUNT ? rules->quick[bit / 64] >> bit % 64 & 1 : is_in_set(rules, c);
}

const char *policy_check_name(const struct policy *policy, const struct skeletons *skeletons,
                              struct text name)
{
    const struct name_rules *rules = policy->name_rules;
    if (!rules)
        return NULL;
    unsigned length = 0;
    for (int32_t at = 0; at < (int32_t)name.length; length++)
        if (!allows(rules, utf8_next(name, &at)))
            return "the name has a character that the namespace's `characters` do not allow; "
                   "remove it";
    if (length < rules->terms.min_length)
        return "the name is shorter than the namespace's `min-length`; choose a longer one";
    if (length > rules->terms.max_length)
        return "the name is longer than the namespace's `max-length`; choose a shorter one";
    if (rules->slot_count == 0 || !rules->slots[slot_of(rules, key_of(policy, skeletons, name))])
        return NULL;
    return policy->look_alike
               ? "the name is, or looks like, one of the namespace's `reserved-words`; choose "
                 "another"
               : "the name is one of the namespace's `reserved-words`; choose another";
}

// Returns how many units the set takes, or 0 if the pattern is not a set of single characters.
static size_t compile(const char *pattern, uint16_t units[SET_UNITS_MOST])
{
    UChar wide[POLICY_PATTERN_MOST];
    UErrorCode error = U_ZERO_ERROR;
    int32_t length = 0;
    u_strFromUTF8(wide, COUNT_OF(wide), &length, pattern, -1, &error);
    if (U_FAILURE(error) || strlen(pattern) > POLICY_PATTERN_MOST)
        return 0;
    USet *set = uset_openPattern(wide, length, &error);
    if (U_FAILURE(error))
        return 0;
    bool usable = !uset_isEmpty(set) && !uset_hasStrings(set);
    length = uset_serialize(set, units, SET_UNITS_MOST, &error);
    uset_close(set);
    return usable && U_SUCCESS(error) ? (size_t)length : 0;
}

static struct name_rules *lay_out(const struct name_terms *terms, const uint16_t *units,
                                  size_t unit_count)
{
    size_t slot_count = terms->word_count > 0;
    while (2 * slot_count < 3 * terms->word_count)
        slot_count *= 2;
    struct text pattern = text_of(terms->characters ? terms->characters : "");
    size_t size = sizeof(struct name_rules) + slot_count * sizeof(uint64_t) +
                  unit_count * sizeof *units + pattern.length + 1 + terms->words.length;
    struct name_rules *rules = allocate_zeroed(1, size);
    rules->terms = *terms;
    rules->size = size;
    rules->slot_count = slot_count;

    uint16_t *set = memcpy(rules->slots + slot_count, units, unit_count * sizeof *units);
    char *strings = (char *)(set + unit_count);
    if (terms->characters) {
        uset_getSerializedSet(&rules->set, set, (int32_t)unit_count);
        rules->terms.characters = strings;
    }
    char *words = text_copy(strings, pattern) + 1;
    text_copy(words, terms->words);
    rules->terms.words.bytes = words;
    return rules;
}

enum status policy_set_terms(struct policy *policy, const struct name_terms *terms,
                             const struct skeletons *skeletons, struct fault *fault)
{
    policy->name_rules = NULL;
    if (terms->min_length == 1 && terms->max_length == LIMIT_NAME && !terms->characters &&
        terms->word_count == 0)
        return STATUS_OK;
    uint16_t units[SET_UNITS_MOST];
    size_t unit_count = terms->characters ? compile(terms->characters, units) : 0;
    char excerpt[TEXT_EXCERPT_SIZE];
    if (terms->characters && unit_count == 0)
        return FAIL(fault, STATUS_ERR,
                    "characters cannot be \"%s\"; give `any`, or an ICU set of single characters "
                    "such as [a-z0-9_], in at most %d bytes",
                    text_excerpt(text_of(terms->characters), excerpt), POLICY_PATTERN_MOST);

    struct name_rules *rules = policy->name_rules = lay_out(terms, units, unit_count);
    for (UChar32 c = 0; c < QUICK_COUNT; c++)
        rules->quick[c / 64] |= (uint64_t)is_in_set(rules, c) << c % 64;
    const char *word = terms->words.bytes;
    for (size_t i = 0; i < terms->word_count; i++, word += strlen(word) + 1) {
        uint64_t key = key_of(policy, skeletons, text_of(word));
        rules->slots[slot_of(rules, key)] = key;
    }
    policy_retain(policy);
    return STATUS_OK;
}

struct name_terms policy_terms(const struct policy *policy)
{
    if (policy->name_rules)
        return policy->name_rules->terms;
    return (struct name_terms){.min_length = 1, .max_length = LIMIT_NAME, .words = TEXT("")};
}

size_t policy_size(const struct policy *policy)
{
    return policy->name_rules ? policy->name_rules->size : 0;
}

void policy_retain(const struct policy *policy)
{
    if (policy->name_rules)
        atomic_fetch_add(&policy->name_rules->users, 1);
}

void policy_release(const struct policy *policy)
{
    if (policy->name_rules && atomic_fetch_sub(&policy->name_rules->users, 1) == 1)
        free(policy->name_rules);
}
