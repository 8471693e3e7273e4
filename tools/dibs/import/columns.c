#include "tools/dibs/import/columns.h"

#include "tools/dibs/lines.h"

#include <strings.h>
#include <unicode/stringoptions.h>
#include <unicode/ustring.h>

enum {
    LONGEST_TITLE = 256,
};

void columns_choose(struct columns *columns, const struct invocation *invocation)
{
    const char *const *options = invocation->options;
    const char *chosen[COLUMN_END] = {
        [COLUMN_NAME] = options[OPTION_NAME_COLUMN],
        [COLUMN_OWNER] = options[OPTION_OWNER_COLUMN],
        [COLUMN_NAMESPACE] = options[OPTION_NAMESPACE_COLUMN],
        [COLUMN_ID] = options[OPTION_ID_COLUMN],
        [COLUMN_EXPIRES_AT] = options[OPTION_EXPIRES_COLUMN],
        [COLUMN_OWNER_HEX] = options[OPTION_OWNER_COLUMN] ? "" : NULL,
        [COLUMN_NAMESPACE_HEX] = options[OPTION_NAMESPACE_COLUMN] ? "" : NULL,
    };
    static const char *const usual[COLUMN_END] = {
        "name", "owner", "namespace", "id", "expires_at", "state", "owner_hex", "namespace_hex"};
    for (enum column column = 0; column < COLUMN_END; column++) {
        columns->titles[column] = text_of(chosen[column] ? chosen[column] : usual[column]);
        columns->chosen[column] = chosen[column];
    }
}

static bool match_beyond_ascii(struct text a, struct text b)
{
    UChar wide[2][LONGEST_TITLE];
    int32_t lengths[2];
    UErrorCode error = U_ZERO_ERROR;
    u_strFromUTF8(wide[0], LONGEST_TITLE, &lengths[0], a.bytes, (int32_t)a.length, &error);
    u_strFromUTF8(wide[1], LONGEST_TITLE, &lengths[1], b.bytes, (int32_t)b.length, &error);
    return U_SUCCESS(error) && u_strCaseCompare(wide[0], lengths[0], wide[1], lengths[1],
                                                U_FOLD_CASE_DEFAULT, &error) == 0;
}

bool columns_match(const struct columns *columns, enum column column, struct text title)
{
    struct text wanted = columns->titles[column];
    if (columns->chosen[column] && !lines_is_plain(wanted))
        return match_beyond_ascii(wanted, title);
    return wanted.length > 0 && wanted.length == title.length &&
           strncasecmp(wanted.bytes, title.bytes, title.length) == 0;
}

bool columns_need(const struct columns *columns, enum column column)
{
    return column <= COLUMN_OWNER ||
           (columns->chosen[column] && columns->titles[column].length > 0);
}

bool columns_always_read(const struct columns *columns, enum column column)
{
    return column == COLUMN_NAMESPACE || columns_need(columns, column);
}
