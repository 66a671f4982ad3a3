/* Text as backends take it. */
#pragma once

#include <glib.h>

/* New, valid UTF-8 of at most `max_bytes`. It ends in an ellipsis if it had to be cut. */
char *wire_text(const char *text, size_t max_bytes);
