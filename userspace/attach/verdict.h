/* Why the helper was not loaded. Any other error in this folder is a failure. */
#pragma once

#include "base/error.h"

typedef enum {
    VERDICT_FAILED, /* first, so that an empty report means it */
    VERDICT_LOADED,
    VERDICT_SKIPPED,
    VERDICT_NOT_YET, /* try again; skipped, if it stays that way */
} Verdict;

/* As fail(). The text follows "skipped: ", and names the cause and what to do about it. */
bool verdict_skip(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool verdict_not_yet(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* No error means loaded. */
Verdict verdict_of(const GError *error);
