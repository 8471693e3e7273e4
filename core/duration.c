#include "core/duration.h"

static const struct {
    const char *name;
    uint64_t ms;
} units[] = {
    {"ms", 1}, {"s", 1000}, {"min", 60000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000},
};

uint64_t duration_of_unit(struct text unit)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (text_equal(unit, text_of(units[i].name)))
            return units[i].ms;
    return 0;
}

const char *duration_unit_name(uint64_t ms)
{
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (units[i].ms == ms)
            return units[i].name;
    return NULL;
}

bool duration_parse(struct text text, uint64_t *ms)
{
    size_t digits = 0;
    while (digits < text.length && text.bytes[digits] >= '0' && text.bytes[digits] <= '9')
        digits++;
    uint64_t count;
    if (!text_to_number((struct text){text.bytes, digits}, &count))
        return false;
    uint64_t unit = duration_of_unit((struct text){text.bytes + digits, text.length - digits});
    bool bare_zero = count == 0 && digits == text.length;
    return (unit > 0 || bare_zero) && !__builtin_mul_overflow(count, unit, ms);
}
