// Output that is drawn over itself. Lines are cut at the terminal's edge, since one that wrapped
// could not be wiped. No mode of the terminal is changed, so a signal leaves nothing to restore.
#pragma once

#include "core/text.h"

// A line on stderr. Start from zero.
struct progress {
    int width; // of what the terminal shows now
};

__attribute__((format(printf, 2, 3))) void terminal_show_progress(struct progress *progress,
                                                                  const char *format, ...);
void terminal_clear_progress(struct progress *progress);

// Whether stdout is a terminal that can move its cursor.
bool terminal_can_redraw(void);

// How many lines of a page stdout's terminal shows.
size_t terminal_page_lines(void);

// Replaces what stdout's terminal shows. The page holds no control but the ends of its lines.
void terminal_draw_page(struct text page);
