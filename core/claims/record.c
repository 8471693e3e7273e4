#include "core/claims/record.h"

static char *put_counted(char *to, struct text text)
{
    *to = (char)text.length;
    return text_copy(to + 1, text);
}

struct text record_encode(const struct record *record, char value[RECORD_MOST])
{
    if (record->state == NAME_FREE)
        return TEXT("");
    bool timed = record->state != NAME_CLAIMED;
    char *to = value;
    *to++ = (char)(record->state | (record->guarded ? FORM_GUARDED : 0) |
                   (record->keyed ? FORM_KEYED : 0) | (timed ? FORM_TIMED : 0));
    if (timed)
        to = store_le64(to, record->deadline_ms);
    to = put_counted(store_le64(to, record->id), record->owner);
    if (record->state == NAME_RESERVED) {
        to = store_le64(store_le64(to, record->since_ms), record->cool_until_ms);
        to = put_counted(to, record->client);
    }
    return text_between(value, text_copy(to, record->spelling));
}

static bool take_word(struct text *rest, uint64_t *word)
{
    if (rest->length < sizeof *word)
        return false;
    *word = load_le64(text_take(rest, sizeof *word).bytes);
    return true;
}

static bool take_counted(struct text *rest, size_t most, struct text *text)
{
    if (rest->length == 0)
        return false;
    size_t length = (unsigned char)text_take(rest, 1).bytes[0];
    if (length > most || length > rest->length)
        return false;
    *text = text_take(rest, length);
    return true;
}

bool record_decode(struct text value, struct record *record)
{
    *record = RECORD_FREE;
    if (value.length == 0)
        return true;
    unsigned form = (unsigned char)text_take(&value, 1).bytes[0];
    record->state = form & FORM_STATE;
    record->guarded = form & FORM_GUARDED;
    record->keyed = form & FORM_KEYED;
    unsigned timed = record->state == NAME_CLAIMED ? 0 : FORM_TIMED;
    if (record->state == NAME_FREE ||
        (form & ~(unsigned)(FORM_STATE | FORM_GUARDED | FORM_KEYED)) != timed ||
        (timed && !take_word(&value, &record->deadline_ms)) || !take_word(&value, &record->id) ||
        !take_counted(&value, LIMIT_OWNER, &record->owner))
        return false;
    if (record->state == NAME_RESERVED &&
        (!take_word(&value, &record->since_ms) || !take_word(&value, &record->cool_until_ms) ||
         !take_counted(&value, LIMIT_CLIENT, &record->client)))
        return false;
    record->spelling = value;
    return value.length <= LIMIT_SPELLING;
}
