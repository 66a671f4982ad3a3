/* Why the helper was not loaded. Any other error in this folder is a failure. */
#pragma once

#include "base/error.h"

typedef enum {
    VERDICT_FAILED, /* first, so that an empty report means it */
    VERDICT_LOADED,
    VERDICT_SKIPPED,
    VERDICT_NOT_YET, /* try again; skipped, if it stays that way */
} Verdict;

/* The checks that a forecast leaves out where they apply, as they cannot be made unnoticed. */
typedef struct {
    bool seccomp;  /* reading the filter stops a thread */
    bool map_lock; /* only taking the lock of a map that jprof-bpf left tells if it is in use */
} Unchecked;

/* As fail(). The text follows "skipped: ", and names the cause and what to do about it. */
bool verdict_skip(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);
bool verdict_not_yet(GError **error, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* No error means loaded. */
Verdict verdict_of(const GError *error);
