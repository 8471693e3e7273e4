#include "tools/dibs/lines.h"

#include "tools/dibs/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum {
    LONGEST_MARK = 4,
};

enum status lines_open(struct lines *lines, const char *path, struct fault *fault)
{
    bool is_stdin = strcmp(path, "-") == 0;
    lines->label = is_stdin ? "stdin" : path;
    lines->fd = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    return lines->fd >= 0 ? STATUS_OK : FAIL(fault, STATUS_ERR, "cannot open '%.300s': %m", path);
}

// ICU also knows marks that are plain ASCII, such as UTF-7's, and those are more likely names.
static bool may_have_mark(struct text start)
{
    return start.length > 0 && (start.bytes[0] == '\0' || (unsigned char)start.bytes[0] > 0x7f);
}

// Takes the byte order mark off `start`.
static void choose_encoding(struct lines *lines, struct text *start, UErrorCode *error)
{
    int32_t mark = 0;
    const char *encoding = NULL;
    if (may_have_mark(*start))
        encoding = ucnv_detectUnicodeSignature(start->bytes, (int32_t)start->length, &mark, error);
    *start = (struct text){start->bytes + mark, start->length - (size_t)mark};
    // UTF-8 is left as it is, so that each line is judged by its own bytes.
    if (encoding && strcmp(encoding, "UTF-8") != 0) {
        lines->source = ucnv_open(encoding, error);
        lines->utf8 = ucnv_open("UTF-8", error);
        lines->pivot_source = lines->pivot_target = lines->pivot;
    }
    lines->started = true;
}

// What cannot be decoded becomes U+FFFD, which spoils only its own line.
static struct text convert(struct lines *lines, struct text raw, UErrorCode *error)
{
    char *end = lines->converted;
    const char *next = raw.bytes;
    ucnv_convertEx(lines->utf8, lines->source, &end, end + sizeof lines->converted, &next,
                   next + raw.length, lines->pivot, &lines->pivot_source, &lines->pivot_target,
                   lines->pivot + LINES_PIVOT, false, lines->ended ? 1 : 0, error);
    return (struct text){lines->converted, (size_t)(end - lines->converted)};
}

enum status lines_read(struct lines *lines, struct fault *fault)
{
    ssize_t size = read(lines->fd, lines->raw + lines->raw_length, LINES_CHUNK - lines->raw_length);
    if (size < 0)
        return errno == EAGAIN ? STATUS_OK : FAIL(fault, STATUS_ERR, "cannot read the file: %m");
    lines->ended = size == 0;
    lines->raw_length += (size_t)size;
    struct text raw = {lines->raw, lines->raw_length};
    UErrorCode error = U_ZERO_ERROR;
    if (!lines->started) {
        if (may_have_mark(raw) && raw.length < LONGEST_MARK && !lines->ended)
            return STATUS_OK;
        choose_encoding(lines, &raw, &error);
    }
    lines->raw_length = 0;
    lines->unread = lines->source ? convert(lines, raw, &error) : raw;
    if (U_FAILURE(error))
        return FAIL(fault, STATUS_ERR, "cannot decode the file (%s); save it as UTF-8",
                    u_errorName(error));
    return STATUS_OK;
}

enum status lines_await(struct lines *lines, struct fault *fault)
{
    (void)poll(&(struct pollfd){.fd = lines->fd, .events = POLLIN}, 1, -1);
    return lines_read(lines, fault);
}

// Moves bytes into the line. True once it is whole.
static bool gather(struct lines *lines)
{
    while (lines->unread.length > 0) {
        char byte = *lines->unread.bytes++;
        lines->unread.length--;
        bool ends_crlf = byte == '\n' && lines->after_cr;
        lines->after_cr = byte == '\r';
        if (ends_crlf)
            continue;
        if (byte == '\n' || byte == '\r')
            return true;
        if (lines->length < sizeof lines->line)
            lines->line[lines->length] = byte;
        lines->length++;
    }
    return lines->ended && lines->length > 0;
}

static bool is_blank(struct text text)
{
    for (size_t i = 0; i < text.length; i++)
        if (text.bytes[i] != ' ' && text.bytes[i] != '\t')
            return false;
    return true;
}

static const char *flaw_of(struct text text)
{
    const struct text replacement = TEXT("\uFFFD");
    if (memchr(text.bytes, '\0', text.length))
        return "the line has a NUL byte; if the file is UTF-16 with no byte order mark, save it as "
               "UTF-8";
    if (!output_is_utf8(text))
        return "the line is not valid UTF-8; if the file is in an older encoding such as "
               "Windows-1252, save it as UTF-8";
    if (memmem(text.bytes, text.length, replacement.bytes, replacement.length))
        return "the line has a character that could not be decoded, here or earlier (U+FFFD); "
               "retype it";
    return NULL;
}

bool lines_next(struct lines *lines, struct line *line)
{
    while (gather(lines)) {
        bool too_long = lines->length > sizeof lines->line;
        line->number = ++lines->number;
        line->text = (struct text){lines->line, too_long ? TEXT_EXCERPT_SIZE : lines->length};
        line->flaw = too_long ? "the line is over 1024 bytes; put one name on each line"
                              : flaw_of(line->text);
        lines->length = 0;
        if (too_long || !is_blank(line->text))
            return true;
    }
    return false;
}

void lines_close(struct lines *lines)
{
    if (lines->fd > STDIN_FILENO)
        close(lines->fd);
    ucnv_close(lines->source);
    ucnv_close(lines->utf8);
}
