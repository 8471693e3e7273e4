#include "bench/load/names.h"

#include "core/bytes.h"
#include "core/names/fold.h"

#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

// One to one on 39 bits, so that names never repeat and yet come in no order.
static uint64_t scatter(uint64_t number)
{
    number = number * 0x9e3779b97f4a7c15U % NAMES_MADE_UP;
    return (number ^ number >> 19) * 0xbf58476d1ce4e5b9U % NAMES_MADE_UP;
}

static inline char *put_four_digits(char *to, uint32_t number)
{
    uint32_t pairs = number / 100 | number % 100 << 16;
    uint32_t tens = (pairs * 103 >> 10) & 0x000f000fU; // each pair over 10, in one step
    return store_le32(to, 0x30303030U | tens | (pairs - tens * 10) << 8);
}

// The same shape as valkey-benchmark's "user:__rand_int__".
static inline struct text make_up(struct text prefix, uint64_t number, char *scratch)
{
    char *to = put_four_digits(text_copy(scratch, prefix), (uint32_t)(number / 100000000));
    to = put_four_digits(to, (uint32_t)(number / 10000 % 10000));
    to = put_four_digits(to, (uint32_t)(number % 10000));
    return (struct text){scratch, (size_t)(to - scratch)};
}

struct text names_name(const struct names *names, uint64_t number, char scratch[NAMES_SCRATCH_SIZE])
{
    if (names->lines)
        return names->lines[number];
    return make_up(TEXT("user:"), scatter(names->seed + number), scratch);
}

struct text names_owner(const struct names *names, uint64_t number,
                        char scratch[NAMES_SCRATCH_SIZE])
{
    return make_up(TEXT("owner-"), scatter(~(names->seed + number)), scratch);
}

static enum status read_whole(const char *path, char **bytes, size_t *length, struct fault *fault)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(fault, STATUS_ERR, "cannot open the file of names: %m");
    size_t size = 0;
    ssize_t got = getdelim(bytes, &size, '\0', file);
    enum status status = STATUS_OK;
    if (got < 0 && !feof(file))
        status = FAIL(fault, STATUS_ERR, "cannot read the file of names: %m");
    else if (!feof(file))
        status = FAIL(fault, STATUS_ERR, "the file of names holds a zero byte; give UTF-8 text");
    *length = got < 0 ? 0 : (size_t)got;
    (void)fclose(file);
    return status;
}

static struct text take_line(struct text *rest)
{
    const char *end = memchr(rest->bytes, '\n', rest->length);
    struct text line = {rest->bytes, end ? (size_t)(end - rest->bytes) : rest->length};
    size_t taken = line.length + (end != NULL);
    *rest = (struct text){rest->bytes + taken, rest->length - taken};
    if (line.length > 0 && line.bytes[line.length - 1] == '\r')
        line.length--;
    return line;
}

// Adds a name to a set of hashes that has room. Equal hashes only cost a line of the file.
static bool is_new(uint64_t *seen, size_t slots, const char *name, size_t length)
{
    uint64_t hash = max_u64(XXH3_64bits(name, length), 1);
    size_t slot = hash % slots;
    while (seen[slot] != 0 && seen[slot] != hash)
        slot = (slot + 1) % slots;
    bool absent = seen[slot] == 0;
    seen[slot] = hash;
    return absent;
}

static enum status keep_distinct(struct names *names, struct text file, const struct folder *folder,
                                 struct fault *fault)
{
    size_t lines = 1;
    for (struct text rest = file; rest.length > 0; lines++)
        take_line(&rest);
    names->lines = calloc(lines, sizeof *names->lines);
    uint64_t *seen = calloc(2 * lines, sizeof *seen);
    if (!names->lines || !seen) {
        free(seen);
        return FAIL(fault, STATUS_IO, "no memory for %zu names; give a smaller file", lines);
    }
    while (file.length > 0) {
        struct text line = take_line(&file);
        char name[LIMIT_NAME];
        size_t length = 0;
        if (line.length <= LIMIT_SPELLING &&
            !fold_name(folder, FOLD_CASEFOLD, line, name, &length) &&
            is_new(seen, 2 * lines, name, length))
            names->lines[names->count++] = line;
        else
            names->skipped++;
    }
    free(seen);
    return STATUS_OK;
}

enum status names_read(struct names *names, const char *path, struct fault *fault)
{
    char unicode[U_MAX_VERSION_STRING_LENGTH];
    static struct folder folder;
    size_t length = 0;
    names->count = 0;
    fold_unicode_version(unicode);
    TRY(fold_open(&folder, unicode, fault));
    TRY(read_whole(path, &names->file, &length, fault));
    TRY(keep_distinct(names, (struct text){names->file, length}, &folder, fault));
    if (names->count == 0)
        return FAIL(fault, STATUS_ERR, "the file holds no names; give one a line");
    return STATUS_OK;
}

void names_close(struct names *names)
{
    free(names->lines);
    free(names->file);
}
