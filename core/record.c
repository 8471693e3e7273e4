#include "core/record.h"

#include "core/bytes.h"

size_t record_size(const struct record *record)
{
    if (record->state == NAME_FREE)
        return 0;
    return RECORD_HEAD_SIZE + record->owner.length + record->spelling.length;
}

void record_encode(const struct record *record, char *to)
{
    if (record->state == NAME_FREE)
        return;
    *to++ = (char)record->state;
    to = store_le64(to, record->id);
    *to++ = (char)record->owner.length;
    text_copy(text_copy(to, record->owner), record->spelling);
}

bool record_decode(struct text value, struct record *record)
{
    *record = (struct record){.owner = TEXT(""), .spelling = TEXT("")};
    if (value.length == 0)
        return true;
    if (value.length < RECORD_HEAD_SIZE || value.bytes[0] != NAME_CLAIMED)
        return false;
    size_t owner_length = (unsigned char)value.bytes[RECORD_HEAD_SIZE - 1];
    size_t rest = value.length - RECORD_HEAD_SIZE;
    if (owner_length > LIMIT_OWNER || owner_length > rest || rest - owner_length > LIMIT_SPELLING)
        return false;
    record->state = NAME_CLAIMED;
    record->id = load_le64(value.bytes + 1);
    record->owner = (struct text){value.bytes + RECORD_HEAD_SIZE, owner_length};
    record->spelling = (struct text){record->owner.bytes + owner_length, rest - owner_length};
    return true;
}
