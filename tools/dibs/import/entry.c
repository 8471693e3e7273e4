#include "tools/dibs/import/entry.h"

#include "tools/dibs/lines.h"
#include "tools/dibs/output.h"

#include <ctype.h>

// Parts are set in their order. False if it was cut short.
static bool set_part(struct entry *entry, enum entry_part part, struct text text, size_t most)
{
    size_t start = part > 0 ? entry->ends[part - 1] : 0;
    size_t length = min_u64(text.length, most);
    if (length > 0)
        memcpy(entry->bytes + start, text.bytes, length);
    entry->ends[part] = (uint16_t)(start + length);
    return length == text.length;
}

void entry_refuse(struct entry *entry, const char *message)
{
    entry->outcome = OUTCOME_REFUSED;
    set_part(entry, ENTRY_MESSAGE, text_of(message), ENTRY_LONGEST_MESSAGE);
}

static bool is_reserved(const struct row *row)
{
    return row->cells[COLUMN_STATE].bytes && text_equal(row->cells[COLUMN_STATE], TEXT("reserved"));
}

// In any other file, a column called `id` is most likely a table's own key.
static bool is_exported(const struct row *row)
{
    struct text state = row->cells[COLUMN_STATE];
    return state.bytes && (text_equal(state, TEXT("claimed")) || is_reserved(row));
}

// Such as 1.23457E+17, which is all that a spreadsheet keeps of a long number.
static bool is_rounded(struct text text)
{
    if (text.length < sizeof "1.2E+11" - 1 || !isdigit((unsigned char)text.bytes[0]) ||
        (text.bytes[1] != '.' && text.bytes[1] != ','))
        return false;
    size_t end = 2;
    while (end < text.length && isdigit((unsigned char)text.bytes[end]))
        end++;
    return end + strlen("E+11") == text.length && memcmp(text.bytes + end, "E+", 2) == 0;
}

// Each of these gives a flaw, or NULL.

static const char *set_texts(struct entry *entry, const struct row *row, const char *ns)
{
    char bytes[2][ENTRY_LONGEST_NAMESPACE];
    struct text space = row->cells[COLUMN_NAMESPACE];
    struct text owner = row->cells[COLUMN_OWNER];
    struct text space_hex = row->cells[COLUMN_NAMESPACE_HEX];
    struct text owner_hex = row->cells[COLUMN_OWNER_HEX];
    bool decoded =
        (!space_hex.length || output_from_hex(space_hex, bytes[0], sizeof bytes[0], &space)) &&
        (!owner_hex.length || output_from_hex(owner_hex, bytes[1], sizeof bytes[1], &owner));
    if (!space.bytes)
        space = text_of(ns ? ns : DIBS_DEFAULT_NAMESPACE);
    bool space_fits = set_part(entry, ENTRY_NAMESPACE, space, ENTRY_LONGEST_NAMESPACE);
    bool name_fits = set_part(entry, ENTRY_NAME, row->cells[COLUMN_NAME], LIMIT_SPELLING);
    bool owner_fits = set_part(entry, ENTRY_OWNER, owner, LIMIT_OWNER);
    set_part(entry, ENTRY_MESSAGE, TEXT(""), 0);
    if (!decoded)
        return "its owner_hex or namespace_hex is too long, or is not hexadecimal";
    if (row->cells[COLUMN_NAME].length == 0)
        return "it has no name";
    if (owner.length == 0)
        return "it has no owner";
    if (space.length == 0 || !space_fits)
        return "its namespace is empty or too long";
    if (!name_fits)
        return "the name is over 1024 bytes";
    return owner_fits ? NULL : "the owner is over 128 bytes";
}

// An export's texts are exact, whatever they hold.
static const char *check_texts(const struct entry *entry)
{
    if (is_rounded(entry_text(entry, ENTRY_NAME)) || is_rounded(entry_text(entry, ENTRY_OWNER)))
        return "a spreadsheet seems to have rounded a long number; save its column as text";
    if (lines_is_plain((struct text){entry->bytes, entry->ends[ENTRY_OWNER]}))
        return NULL;
    const char *flaw = NULL;
    for (enum entry_part part = 0; part <= ENTRY_OWNER && !flaw; part++)
        flaw = lines_flaw(entry_text(entry, part));
    return flaw;
}

static bool read_number(struct text cell, uint64_t *number)
{
    return cell.length == 0 || (text_to_number(lines_trim(cell), number) && *number != 0);
}

static const char *set_numbers(struct entry *entry, const struct row *row,
                               const struct columns *columns, bool exported)
{
    if ((exported || columns->chosen[COLUMN_ID]) && !read_number(row->cells[COLUMN_ID], &entry->id))
        return "the id is not a whole number from 1 that fits in 64 bits";
    if ((exported || columns->chosen[COLUMN_EXPIRES_AT]) &&
        !read_number(row->cells[COLUMN_EXPIRES_AT], &entry->until_ms))
        return "the deadline is not a whole number of Unix milliseconds";
    if (exported && is_reserved(row) && entry->until_ms == 0)
        return "it is reserved, but has no expires_at";
    return NULL;
}

void entry_read(struct entry *entry, const struct row *row, const struct columns *columns,
                const char *ns)
{
    memset(entry, 0, offsetof(struct entry, bytes));
    entry->line = row->line;
    entry->outcome = OUTCOME_UNANSWERED;
    bool exported = is_exported(row);
    const char *flaw = set_texts(entry, row, ns);
    if (row->flaw)
        flaw = row->flaw;
    if (!flaw && !(exported && row->is_json))
        flaw = check_texts(entry);
    if (!flaw)
        flaw = set_numbers(entry, row, columns, exported);
    if (flaw)
        entry_refuse(entry, flaw);
}
