/* Errors travel up as GError, gain context on the way, and are printed once, by cli/. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sets *error and returns false, so that a caller can `return fail(error, ...)`. */
bool fail(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* As fail(), with ": " and the text of errno appended. The error's code is errno. */
bool fail_errno(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
