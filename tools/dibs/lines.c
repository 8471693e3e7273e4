#include "tools/dibs/lines.h"

#include "tools/dibs/output.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unicode/ucnv_cb.h>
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

static enum status undecodable(UErrorCode error, struct fault *fault)
{
    return FAIL(fault, STATUS_ERR, "cannot decode the file (%s); save it as UTF-8",
                u_errorName(error));
}

static void substitute(const void *context, UConverterToUnicodeArgs *arguments, const char *bytes,
                       int32_t length, UConverterCallbackReason reason, UErrorCode *error)
{
    (void)context, (void)bytes, (void)length;
    if (reason > UCNV_IRREGULAR)
        return;
    *error = U_ZERO_ERROR;
    ucnv_cbToUWriteUChars(arguments, u"\uFFFD", 1, 0, error);
}

// "UTF-16" as stated agrees with a mark of "UTF-16LE".
static bool agrees(const char *stated, const char *marked)
{
    return strncmp(stated, marked, strlen(stated)) == 0;
}

// Takes the byte order mark off `start`.
static enum status choose_encoding(struct lines *lines, struct text *start, struct fault *fault)
{
    UErrorCode error = U_ZERO_ERROR;
    int32_t mark = 0;
    const char *encoding = NULL;
    if (may_have_mark(*start))
        encoding = ucnv_detectUnicodeSignature(start->bytes, (int32_t)start->length, &mark, &error);
    text_take(start, (size_t)mark);
    const char *stated = lines->encoding ? ucnv_getAlias(lines->encoding, 0, &error) : NULL;
    if (lines->encoding && !stated)
        return FAIL(fault, STATUS_ERR,
                    "'%.100s' is not an encoding; give one such as windows-1252 or utf-16le",
                    lines->encoding);
    if (stated && encoding && !agrees(stated, encoding))
        return FAIL(fault, STATUS_ERR, "the file's byte order mark says that it is %s, not %.100s",
                    encoding, lines->encoding);
    encoding = encoding ? encoding : stated;
    // UTF-8 is left as it is, so that each line is judged by its own bytes.
    if (encoding && strcmp(encoding, "UTF-8") != 0) {
        lines->source = ucnv_open(encoding, &error);
        lines->utf8 = ucnv_open("UTF-8", &error);
        lines->pivot_source = lines->pivot_target = lines->pivot;
        // Else some converters give U+001A for what they cannot decode.
        ucnv_setToUCallBack(lines->source, substitute, NULL, NULL, NULL, &error);
    }
    lines->started = true;
    return U_FAILURE(error) ? undecodable(error, fault) : STATUS_OK;
}

// A code page takes any bytes, and would turn UTF-8 into other letters without a word.
static bool is_really_utf8(struct lines *lines, struct text raw)
{
    if (lines->is_checked || !lines->source || ucnv_getMaxCharSize(lines->source) > 1)
        return false;
    while (raw.length > 0 && !isascii(raw.bytes[raw.length - 1])) // it may be half a character
        raw.length--;
    lines->is_checked = !lines_is_plain(raw);
    return lines->is_checked && output_is_utf8(raw);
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
        TRY(choose_encoding(lines, &raw, fault));
    }
    if (is_really_utf8(lines, raw))
        return FAIL(fault, STATUS_ERR, "the file is in UTF-8, not %.100s; drop --encoding",
                    lines->encoding);
    lines->raw_length = 0;
    lines->unread = lines->source ? convert(lines, raw, &error) : raw;
    return U_FAILURE(error) ? undecodable(error, fault) : STATUS_OK;
}

enum status lines_await(struct lines *lines, struct fault *fault)
{
    (void)poll(&(struct pollfd){.fd = lines->fd, .events = POLLIN}, 1, -1);
    return lines_read(lines, fault);
}

// Moves bytes into the line. True once it is whole.
static bool gather(struct lines *lines)
{
    struct text *unread = &lines->unread;
    if (unread->length > 0 && lines->after_cr && unread->bytes[0] == '\n') {
        text_take(unread, 1);
        lines->after_cr = false;
    }
    if (unread->length == 0)
        return lines->ended && lines->length > 0;
    size_t length = 0;
    while (length < unread->length && unread->bytes[length] != '\n' &&
           unread->bytes[length] != '\r')
        length++;
    size_t kept = min_u64(lines->length, sizeof lines->line);
    memcpy(lines->line + kept, text_take(unread, length).bytes,
           min_u64(length, sizeof lines->line - kept));
    lines->length += length;
    bool is_whole = unread->length > 0;
    lines->after_cr = is_whole && text_take(unread, 1).bytes[0] == '\r';
    return is_whole || lines->ended;
}

static bool is_blank(char byte)
{
    return byte == ' ' || byte == '\t';
}

struct text lines_trim(struct text text)
{
    while (text.length > 0 && is_blank(text.bytes[0]))
        text_take(&text, 1);
    while (text.length > 0 && is_blank(text.bytes[text.length - 1]))
        text.length--;
    return text;
}

bool lines_is_plain(struct text text)
{
    unsigned char others = 0;
    for (size_t i = 0; i < text.length; i++)
        others |= text.bytes[i] == '\0' || !isascii(text.bytes[i]);
    return others == 0;
}

const char *lines_flaw(struct text text)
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
               "check the file's encoding, or retype it";
    return NULL;
}

bool lines_take(struct lines *lines, struct line *line)
{
    if (!gather(lines))
        return false;
    *line = (struct line){++lines->number,
                          {lines->line, min_u64(lines->length, sizeof lines->line)},
                          lines->length > sizeof lines->line ? "the line is over 1 MiB" : NULL};
    lines->length = 0;
    return true;
}

bool lines_next(struct lines *lines, struct line *line)
{
    while (lines_take(lines, line)) {
        if (line->text.length > LIMIT_SPELLING) {
            line->text.length = TEXT_EXCERPT_SIZE;
            line->flaw = "the line is over 1024 bytes; put one name on each line";
            return true;
        }
        line->flaw = lines_flaw(line->text);
        if (lines_trim(line->text).length > 0)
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
