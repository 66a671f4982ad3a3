/* Untrusted text on a terminal. `text` is valid UTF-8; all results are new strings. */
#pragma once

#include <stddef.h>

/* With `?` for whatever could move the cursor, start an escape code or reorder the line. */
char *terminal_text_clean(const char *bytes);

/* In columns: East Asian characters take two, combining marks none. */
size_t terminal_text_width(const char *text);

/*
 * Cuts text that exceeds `width` down to `head_width` columns of its start, `…` and its end.
 * `head_width` is less than `width`.
 */
char *terminal_text_elide(const char *text, size_t width, size_t head_width);
