#include "tools/dibs/terminal.h"

#include "tools/dibs/output.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CURSOR_HOME "\033[H"
#define CLEAR_REST_OF_LINE "\033[K"
#define CLEAR_REST_OF_PAGE "\033[J"

enum {
    USUAL_ROWS = 24,
    USUAL_COLUMNS = 80,
    PROGRESS_SIZE = 256,
};

// Asked each time, since windows are resized.
static struct winsize size_of(int fd)
{
    struct winsize size;
    if (ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0)
        return (struct winsize){.ws_row = USUAL_ROWS, .ws_col = USUAL_COLUMNS};
    return size;
}

// The last column stays free, since some terminals wrap as soon as it is filled.
static size_t usable_columns(int fd)
{
    return size_of(fd).ws_col - 1U;
}

void terminal_show_progress(struct progress *progress, const char *format, ...)
{
    char line[PROGRESS_SIZE] = "";
    size_t columns = min_u64(usable_columns(STDERR_FILENO), sizeof line - 1);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, columns + 1, format, arguments);
    va_end(arguments);
    progress->width = (int)min_u64(max_u64((uint64_t)progress->width, strlen(line)), columns);
    (void)fprintf(stderr, "\r%-*s", progress->width, line);
    (void)fflush(stderr);
}

void terminal_clear_progress(struct progress *progress)
{
    if (progress->width > 0)
        (void)fprintf(stderr, "\r%*s\r", progress->width, "");
    progress->width = 0;
    (void)fflush(stderr);
}

bool terminal_can_redraw(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDOUT_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

// The last row is the cursor's.
size_t terminal_page_lines(void)
{
    return size_of(STDOUT_FILENO).ws_row - 1U;
}

void terminal_draw_page(struct text page)
{
    size_t columns = usable_columns(STDOUT_FILENO);
    (void)fputs(CURSOR_HOME, stdout);
    for (size_t left = terminal_page_lines(); left > 0; left--) {
        const char *end = memchr(page.bytes, '\n', page.length);
        if (!end)
            break;
        struct text beyond_edge = text_between(page.bytes, end);
        output_take_columns(&beyond_edge, columns);
        printf("%.*s" CLEAR_REST_OF_LINE "\n", (int)(beyond_edge.bytes - page.bytes), page.bytes);
        text_take(&page, (size_t)(end + 1 - page.bytes));
    }
    (void)fputs(CLEAR_REST_OF_PAGE, stdout);
    (void)fflush(stdout);
}
