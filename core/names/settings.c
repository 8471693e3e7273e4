#include "core/names/settings.h"

#include "core/duration.h"
#include "core/names/presets.h"

#include <assert.h>
#include <stdio.h>

// What a setting's reader works with. `text` is the value, if that is not an array or an object.
struct reading {
    struct draft *draft;
    const struct folder *folder;
    json_t *value;
    struct text text;
    const char *cause; // of a failure, where the setting's cure does not tell it
};

static bool read_preset(struct reading *reading)
{
    const struct preset *preset = preset_find(reading->text);
    reading->draft->preset = preset ? preset->name : NULL;
    return preset != NULL;
}

static bool read_fold(struct reading *reading)
{
    return draft_read_fold(reading->draft, reading->text);
}

static bool read_look_alike(struct reading *reading)
{
    struct text text = reading->text;
    bool on = text_is_word(text, "ON") || text_is_word(text, "TRUE");
    reading->draft->policy.look_alike = on;
    return on || text_is_word(text, "OFF") || text_is_word(text, "FALSE");
}

static bool read_length(struct text text, uint64_t *length)
{
    return text_to_number(text, length) && *length >= 1 && *length <= LIMIT_NAME;
}

static bool read_min_length(struct reading *reading)
{
    return read_length(reading->text, &reading->draft->min_length);
}

static bool read_max_length(struct reading *reading)
{
    return read_length(reading->text, &reading->draft->max_length);
}

static bool read_characters(struct reading *reading)
{
    draft_set_characters(reading->draft, reading->text);
    return json_is_string(reading->value);
}

static bool change_word(struct reading *reading, struct text word, bool reserve)
{
    char name[LIMIT_NAME];
    size_t length;
    reading->text = word;
    reading->cause = fold_name(reading->folder, reading->draft->policy.fold, word, name, &length);
    if (reading->cause)
        return false;
    if (reserve)
        json_object_setn_new(reading->draft->words, name, length, json_null());
    else
        json_object_deln(reading->draft->words, name, length);
    return true;
}

// The words are an array, or one string with commas between them.
static bool change_words(struct reading *reading, bool reserve)
{
    for (struct text rest = reading->text; json_is_string(reading->value) && rest.length > 0;) {
        struct text word = {rest.bytes, strcspn(rest.bytes, ",")};
        if (!change_word(reading, word, reserve))
            return false;
        size_t step = min_u64(word.length + 1, rest.length);
        rest = (struct text){rest.bytes + step, rest.length - step};
    }
    for (size_t i = 0; i < json_array_size(reading->value); i++) {
        const char *word = json_string_value(json_array_get(reading->value, i));
        if (!word)
            reading->text = TEXT("[...]");
        if (!word || !change_word(reading, text_of(word), reserve))
            return false;
    }
    return json_is_string(reading->value) || json_is_array(reading->value);
}

static bool add_words(struct reading *reading)
{
    return change_words(reading, true);
}

static bool remove_words(struct reading *reading)
{
    return change_words(reading, false);
}

static bool replace_words(struct reading *reading)
{
    json_object_clear(reading->draft->words);
    return add_words(reading);
}

static bool read_duration(struct text text, uint64_t *ms)
{
    return duration_parse(text, ms) && *ms <= LIMIT_DURATION_MS;
}

static bool read_longest_hold(struct reading *reading)
{
    return read_duration(reading->text, &reading->draft->policy.longest_hold_ms);
}

static bool read_cool_down(struct reading *reading)
{
    return read_duration(reading->text, &reading->draft->policy.cool_down_ms);
}

static bool read_key_life(struct reading *reading)
{
    return read_duration(reading->text, &reading->draft->policy.key_life_ms);
}

static bool read_rate(struct reading *reading)
{
    return draft_read_rate(reading->draft, reading->text);
}

#define A_LENGTH "give a number from 1 to 255"
#define SOME_WORDS "give an array of strings, or one string with commas between the words"
#define A_DURATION "give 0, or a duration of up to 3650d such as 500ms, 90s, 15m, 12h or 30d"

// In the order of reading: the preset comes first, and words are folded by the rule.
static const struct setting {
    const char *name;
    bool (*read)(struct reading *reading);
    bool fixed; // once the namespace is made
    const char *cure;
} known[] = {
    {"preset", read_preset, true, "give " PRESET_NAMES},
    {"fold", read_fold, true, "give casefold, exact, domain or email"},
    {"look-alike", read_look_alike, true, "give on or off"},
    {"min-length", read_min_length, false, A_LENGTH},
    {"max-length", read_max_length, false, A_LENGTH},
    {"characters", read_characters, false, "give `any`, or an ICU set such as \"[a-z0-9_]\""},
    {"reserved-words", replace_words, false, SOME_WORDS},
    {"reserve-words", add_words, false, SOME_WORDS},
    {"unreserve-words", remove_words, false, SOME_WORDS},
    {"longest-hold", read_longest_hold, false, A_DURATION},
    {"cool-down", read_cool_down, false, A_DURATION},
    {"key-life", read_key_life, false, A_DURATION},
    {"reserve-rate", read_rate, false,
     "give off, or 1 to 1000000000 in a period, such as 5/s, 60/min, 100/h or 1000/d"},
};

// A string as it is, and anything else as it is written.
static struct text text_of_value(json_t *value, char room[TEXT_EXCERPT_SIZE])
{
    if (json_is_string(value))
        return text_of(json_string_value(value));
    if (json_is_array(value) || json_is_object(value))
        return json_is_array(value) ? TEXT("[...]") : TEXT("{...}");
    size_t length = json_dumpb(value, room, TEXT_EXCERPT_SIZE, JSON_ENCODE_ANY);
    assert(length <= TEXT_EXCERPT_SIZE);
    return (struct text){room, length};
}

static enum status read_setting(struct draft *draft, const struct folder *folder,
                                const struct setting *setting, json_t *value, struct fault *fault)
{
    char room[TEXT_EXCERPT_SIZE];
    char excerpt[TEXT_EXCERPT_SIZE];
    struct reading reading = {draft, folder, value, text_of_value(value, room), NULL};
    if (setting->read(&reading))
        return STATUS_OK;
    text_excerpt(reading.text, excerpt);
    if (reading.cause)
        return FAIL(fault, STATUS_ERR, "%s cannot have \"%s\": %s", setting->name, excerpt,
                    reading.cause);
    return FAIL(fault, STATUS_ERR, "%s cannot be \"%s\"; %s", setting->name, excerpt,
                setting->cure);
}

static enum status check_key(const char *key, enum catalog_change change, struct fault *fault)
{
    char names[256];
    char *end = names;
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (strcmp(key, known[i].name) != 0)
            end = stpcpy(stpcpy(end, end == names ? "" : ", "), known[i].name);
        else if (known[i].fixed && change == CATALOG_SET)
            return FAIL(fault, STATUS_ERR,
                        "%s is fixed when a namespace is made; leave it out, or create another "
                        "namespace",
                        key);
        else
            return STATUS_OK;
    }
    char excerpt[TEXT_EXCERPT_SIZE];
    return FAIL(fault, STATUS_ERR, "there is no setting \"%s\"; use one of %s",
                text_excerpt(text_of(key), excerpt), names);
}

static void add_preset(json_t *settings)
{
    const char *name = json_string_value(json_object_get(settings, "preset"));
    const struct preset *preset = name ? preset_find(text_of(name)) : NULL;
    if (preset) {
        int failed =
            json_object_update_missing_new(settings, json_loads(preset->settings, 0, NULL));
        assert(!failed);
    }
}

static enum status apply(struct draft *draft, const struct folder *folder,
                         enum catalog_change change, json_t *settings, struct fault *fault)
{
    for (void *at = json_object_iter(settings); at; at = json_object_iter_next(settings, at))
        TRY(check_key(json_object_iter_key(at), change, fault));
    add_preset(settings);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        json_t *value = json_object_get(settings, known[i].name);
        if (value)
            TRY(read_setting(draft, folder, &known[i], value, fault));
    }
    return STATUS_OK;
}

// A parsed value takes some 80 bytes and can be written in 2, so they are counted first (P8).
static bool is_modest(struct text settings)
{
    size_t values = 0;
    for (size_t i = 0; i < settings.length; i++)
        values += settings.bytes[i] == ',' || settings.bytes[i] == '[' || settings.bytes[i] == '{';
    return settings.length <= LIMIT_DOCUMENT && values <= 2 * POLICY_WORDS_MOST + KIB;
}

enum status settings_apply(struct draft *draft, const struct folder *folder,
                           enum catalog_change change, struct text settings, struct fault *fault)
{
    if (settings.length == 0)
        return STATUS_OK;
    if (!is_modest(settings))
        return FAIL(fault, STATUS_ERR,
                    "the settings are too large; keep them within %d KiB, and reserved-words "
                    "within %d words",
                    LIMIT_DOCUMENT >> 10, POLICY_WORDS_MOST);
    json_error_t error;
    json_t *json = json_loadb(settings.bytes, settings.length, JSON_REJECT_DUPLICATES, &error);
    enum status status;
    if (json_is_object(json))
        status = apply(draft, folder, change, json, fault);
    else
        status = FAIL(fault, STATUS_ERR,
                      "the settings are not a JSON object with each key once (see byte %d); send "
                      "one such as {\"cool-down\":\"30d\"}",
                      json ? 0 : error.position);
    json_decref(json);
    return status;
}
