#include "tools/dibsd/log.h"

#include "core/text.h"

#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

// Of the line that this thread is writing.
static _Thread_local int line_priority = LOG_WARNING;

// The variable may have been meant for a parent whose output went elsewhere.
static bool is_journal(int file)
{
    const char *stream = getenv("JOURNAL_STREAM");
    struct stat status;
    if (stream == NULL || fstat(file, &status) != 0)
        return false;
    char identity[48];
    (void)snprintf(identity, sizeof identity, "%ju:%ju", (uintmax_t)status.st_dev,
                   (uintmax_t)status.st_ino);
    return strcmp(stream, identity) == 0;
}

static ssize_t write_to_journal(void *cookie, const char *line, size_t length)
{
    (void)cookie;
    struct text name = text_of(program_invocation_short_name);
    size_t skipped = name.length + strlen(": ");
    if (length < skipped || !text_equal((struct text){line, name.length}, name))
        skipped = 0;
    char mark[] = {'<', (char)('0' + line_priority), '>'};
    struct iovec parts[] = {{mark, sizeof mark}, {(char *)line + skipped, length - skipped}};
    return writev(STDERR_FILENO, parts, COUNT_OF(parts)) < 0 ? 0 : (ssize_t)length;
}

void log_open(void)
{
    static char buffer[BUFSIZ];
    if (is_journal(STDERR_FILENO)) {
        FILE *journal = fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_to_journal});
        stderr = journal ? journal : stderr;
    }
    (void)setvbuf(stderr, buffer, _IOLBF, sizeof buffer);
}

void log_line(int priority, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    line_priority = priority;
    vwarnx(format, arguments);
    line_priority = LOG_WARNING;
    va_end(arguments);
}
