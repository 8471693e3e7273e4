#include "core/names/draft.h"

#include "core/duration.h"
#include "core/memory.h"
#include "core/names/presets.h"

#include <inttypes.h>
#include <stdlib.h>

#define ANY_CHARACTER "any"
#define NO_RATE "off"

static const char *const fold_words[] = {
    [FOLD_CASEFOLD] = "casefold",
    [FOLD_EXACT] = "exact",
    [FOLD_DOMAIN] = "domain",
    [FOLD_EMAIL] = "email",
};

static const struct space defaults = {.policy = {
                                          .fold = FOLD_CASEFOLD,
                                          .longest_hold_ms = 7 * 86400000,
                                          .key_life_ms = 86400000,
                                          .reserve_count = 60,
                                          .reserve_period_ms = 60000,
                                      }};

void draft_begin(struct draft *draft, const struct space *space)
{
    space = space ? space : &defaults;
    struct name_terms terms = policy_terms(&space->policy);
    *draft = (struct draft){
        .preset = space->preset,
        .policy = space->policy,
        .min_length = terms.min_length,
        .max_length = terms.max_length,
        .characters = terms.characters ? json_string(terms.characters) : NULL,
        .words = json_object(),
    };
    draft->policy.name_rules = NULL;
    const char *word = terms.words.bytes;
    for (size_t i = 0; i < terms.word_count; i++, word += strlen(word) + 1)
        json_object_set_new(draft->words, word, json_null());
}

void draft_free(struct draft *draft)
{
    json_decref(draft->characters);
    json_decref(draft->words);
}

bool draft_read_fold(struct draft *draft, struct text word)
{
    for (enum fold_rule rule = 0; rule < COUNT_OF(fold_words); rule++) {
        if (text_equal(word, text_of(fold_words[rule]))) {
            draft->policy.fold = rule;
            return true;
        }
    }
    return false;
}

bool draft_read_rate(struct draft *draft, struct text rate)
{
    struct policy *policy = &draft->policy;
    if (text_equal(rate, TEXT(NO_RATE))) {
        policy->reserve_count = 0;
        policy->reserve_period_ms = defaults.policy.reserve_period_ms;
        return true;
    }
    const char *slash = memchr(rate.bytes, '/', rate.length);
    if (!slash)
        return false;
    struct text count = {rate.bytes, (size_t)(slash - rate.bytes)};
    policy->reserve_period_ms =
        duration_of_unit((struct text){slash + 1, rate.length - count.length - 1});
    return text_to_number(count, &policy->reserve_count) && policy->reserve_count > 0 &&
           policy->reserve_count <= DRAFT_RATE_MOST && policy->reserve_period_ms >= 1000;
}

void draft_set_characters(struct draft *draft, struct text pattern)
{
    json_decref(draft->characters);
    bool any = text_equal(pattern, TEXT(ANY_CHARACTER));
    draft->characters = any ? NULL : json_stringn(pattern.bytes, pattern.length);
}

static int compare_words(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

// Sorted, so that the same words make the same policy in any order. The caller frees the bytes.
static char *join_words(json_t *words, size_t *length)
{
    const char **sorted = allocate(json_object_size(words) * sizeof *sorted);
    size_t count = 0;
    *length = 0;
    for (void *at = json_object_iter(words); at; at = json_object_iter_next(words, at)) {
        sorted[count] = json_object_iter_key(at);
        *length += strlen(sorted[count++]) + 1;
    }
    qsort(sorted, count, sizeof *sorted, compare_words);
    char *joined = allocate(*length);
    char *end = joined;
    for (size_t i = 0; i < count; i++)
        end = stpcpy(end, sorted[i]) + 1;
    free(sorted);
    return joined;
}

enum status draft_finish(const struct draft *draft, const struct skeletons *skeletons,
                         struct space *space, struct fault *fault)
{
    if (draft->min_length > draft->max_length)
        return FAIL(fault, STATUS_ERR,
                    "min-length %" PRIu64 " is over max-length %" PRIu64 "; change one of them",
                    draft->min_length, draft->max_length);
    struct name_terms terms = {
        .min_length = (unsigned)draft->min_length,
        .max_length = (unsigned)draft->max_length,
        .characters = json_string_value(draft->characters),
        .word_count = json_object_size(draft->words),
    };
    char *words = join_words(draft->words, &terms.words.length);
    terms.words.bytes = words;
    space->preset = draft->preset;
    space->policy = draft->policy;
    enum status status;
    if (terms.word_count > POLICY_WORDS_MOST || terms.words.length > POLICY_WORD_BYTES_MOST)
        status = FAIL(fault, STATUS_ERR,
                      "reserved-words can hold %d words in %d KiB; claim the others for an owner "
                      "of your own instead",
                      POLICY_WORDS_MOST, POLICY_WORD_BYTES_MOST >> 10);
    else
        status = policy_set_terms(&space->policy, &terms, skeletons, fault);
    free(words);
    return status;
}

static json_t *describe_rate(const struct policy *policy)
{
    if (policy->reserve_count == 0)
        return json_string(NO_RATE);
    return json_sprintf("%" PRIu64 "/%s", policy->reserve_count,
                        duration_unit_name(policy->reserve_period_ms));
}

static void describe_lists(json_t *description, const struct name_terms *terms)
{
    json_t *words = json_array();
    const char *word = terms->words.bytes;
    for (size_t i = 0; i < terms->word_count; i++, word += strlen(word) + 1)
        json_array_append_new(words, json_string(word));
    json_object_set_new(description, "characters",
                        json_string(terms->characters ? terms->characters : ANY_CHARACTER));
    json_object_set_new(description, "reserved_words", words);
}

json_t *draft_describe(const struct space *space, bool whole)
{
    const struct policy *policy = &space->policy;
    struct name_terms terms = policy_terms(policy);
    // clang-format off
    json_t *description = json_pack(
        "{s:s%, s:s?, s:s, s:b, s:i, s:i, s:I, s:I, s:I, s:o}",
        "name", space->name.bytes, space->name.length, "preset", space->preset,
        "fold", fold_words[policy->fold], "look_alike", policy->look_alike,
        "min_length", terms.min_length, "max_length", terms.max_length,
        "longest_hold_ms", (json_int_t)policy->longest_hold_ms,
        "cool_down_ms", (json_int_t)policy->cool_down_ms,
        "key_life_ms", (json_int_t)policy->key_life_ms, "reserve_rate", describe_rate(policy));
    // clang-format on
    if (whole)
        describe_lists(description, &terms);
    else
        json_object_set_new(description, "reserved_word_count",
                            json_integer((json_int_t)terms.word_count));
    return description;
}

static bool read_number(json_t *description, const char *key, uint64_t most, uint64_t *number)
{
    json_t *value = json_object_get(description, key);
    *number = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && *number <= most;
}

bool draft_read_description(struct draft *draft, json_t *description)
{
    struct policy *policy = &draft->policy;
    const char *fold, *rate, *characters;
    json_t *preset, *words;
    int look_alike;
    if (json_unpack(description, "{s:o, s:s, s:b, s:s, s:s, s:o}", "preset", &preset, "fold", &fold,
                    "look_alike", &look_alike, "reserve_rate", &rate, "characters", &characters,
                    "reserved_words", &words) != 0)
        return false;
    const struct preset *known =
        json_is_string(preset) ? preset_find(text_of(json_string_value(preset))) : NULL;
    draft->preset = known ? known->name : NULL;
    policy->look_alike = look_alike;
    draft_set_characters(draft, text_of(characters));
    for (size_t i = 0; i < json_array_size(words); i++)
        if (json_object_set(draft->words, json_string_value(json_array_get(words, i)), json_null()))
            return false;
    return draft_read_fold(draft, text_of(fold)) && draft_read_rate(draft, text_of(rate)) &&
           read_number(description, "min_length", LIMIT_NAME, &draft->min_length) &&
           read_number(description, "max_length", LIMIT_NAME, &draft->max_length) &&
           read_number(description, "longest_hold_ms", LIMIT_DURATION_MS,
                       &policy->longest_hold_ms) &&
           read_number(description, "cool_down_ms", LIMIT_DURATION_MS, &policy->cool_down_ms) &&
           read_number(description, "key_life_ms", LIMIT_DURATION_MS, &policy->key_life_ms);
}
