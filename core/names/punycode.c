#include "core/names/punycode.h"

#include <string.h>
#include <unicode/uchar.h>

// The parameters that RFC 3492 sets.
enum {
    BASE = 36,
    LEAST_THRESHOLD = 1,
    MOST_THRESHOLD = 26,
    SKEW = 38,
    DAMP = 700,
    FIRST_BIAS = 72,
    FIRST_CODE_POINT = 0x80,
};

static int64_t threshold(int64_t place, int64_t bias)
{
    int64_t value = place * BASE - bias;
    return value < LEAST_THRESHOLD ? LEAST_THRESHOLD
                                   : (value > MOST_THRESHOLD ? MOST_THRESHOLD : value);
}

static int64_t next_bias(int64_t delta, int64_t count, bool first)
{
    delta /= first ? DAMP : 2;
    delta += delta / count;
    int64_t bias = 0;
    for (; delta > (BASE - LEAST_THRESHOLD) * MOST_THRESHOLD / 2; bias += BASE)
        delta /= BASE - LEAST_THRESHOLD;
    return bias + BASE * delta / (delta + SKEW);
}

static int64_t value_of_digit(UChar32 c)
{
    if (c >= 'a' && c <= 'z')
        return c - 'a';
    return c >= '0' && c <= '9' ? c - '0' + 26 : -1;
}

// Negative if the number is cut short, malformed or too great.
static int64_t read_delta(const UChar32 **at, const UChar32 *end, int64_t bias)
{
    int64_t delta = 0;
    for (int64_t place = 1, weight = 1; *at < end && weight <= INT32_MAX; place++) {
        int64_t digit = value_of_digit(*(*at)++);
        if (digit < 0)
            break;
        delta += digit * weight;
        if (digit < threshold(place, bias))
            return delta;
        weight *= BASE - threshold(place, bias);
    }
    return -1;
}

bool punycode_decode(const UChar32 *encoded, int32_t length, struct label *label)
{
    int32_t plain = 0;
    for (int32_t i = 0; i < length; i++) {
        if (encoded[i] >= FIRST_CODE_POINT)
            return false;
        if (encoded[i] == '-')
            plain = i;
    }
    memcpy(label->points, encoded, (size_t)plain * sizeof *encoded);
    label->length = plain;
    const UChar32 *at = encoded + plain + (plain > 0);
    for (int64_t c = FIRST_CODE_POINT, index = 0, bias = FIRST_BIAS; at < encoded + length;) {
        int64_t delta = read_delta(&at, encoded + length, bias);
        if (delta < 0)
            return false;
        int64_t count = label->length + 1;
        bias = next_bias(delta, count, label->length == plain);
        c += (index + delta) / count;
        index = (index + delta) % count;
        if (c > UCHAR_MAX_VALUE)
            return false;
        UChar32 *gap = label->points + index;
        memmove(gap + 1, gap, (size_t)(label->length++ - index) * sizeof *gap);
        *gap = (UChar32)c;
        index++;
    }
    return true;
}

static int32_t count_digits(int64_t delta, int64_t bias)
{
    int32_t place = 1;
    for (; delta >= threshold(place, bias); place++)
        delta = (delta - threshold(place, bias)) / (BASE - threshold(place, bias));
    return place;
}

static UChar32 least_from(const struct label *label, UChar32 floor)
{
    UChar32 least = UCHAR_MAX_VALUE;
    for (int32_t i = 0; i < label->length; i++)
        if (label->points[i] >= floor && label->points[i] < least)
            least = label->points[i];
    return least;
}

int32_t punycode_length(const struct label *label)
{
    int32_t plain = 0;
    for (int32_t i = 0; i < label->length; i++)
        plain += label->points[i] < FIRST_CODE_POINT;
    int32_t length = plain + (plain > 0);
    int64_t delta = 0;
    int64_t bias = FIRST_BIAS;
    for (int32_t done = plain, floor = FIRST_CODE_POINT; done < label->length; delta++) {
        UChar32 c = least_from(label, floor);
        delta += (int64_t)(c - floor) * (done + 1);
        for (int32_t i = 0; i < label->length; i++) {
            delta += label->points[i] < c;
            if (label->points[i] != c)
                continue;
            length += count_digits(delta, bias);
            bias = next_bias(delta, done + 1, done == plain);
            delta = 0;
            done++;
        }
        floor = c + 1;
    }
    return length;
}
