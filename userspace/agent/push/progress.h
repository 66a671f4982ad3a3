/* What has not been sent, and the lines of text that say it: a snapshot, and the steps since. */
#pragma once

#include "format/wire/format.h"

/* One of a window's series that has not arrived whole. */
typedef struct {
    SeriesKey key;
    uint64_t done_samples; /* in its first requests, if it was split */
} UnsentSeries;

/* Windows with the sequences from `first` to `last`. */
typedef struct {
    uint64_t first, last;
    GArray *series; /* of UnsentSeries, by key: all that is left of each window. NULL for all */
} UnsentRange;

typedef struct {
    uint64_t newest;     /* later windows are unsent too */
    uint64_t last_tried; /* in case it was the end of the process */
    GArray *unsent;      /* of UnsentRange, in order */
    uint64_t serial;     /* of the snapshot. Each has a higher one, and its steps have the same */
} Progress;

typedef struct {
    uint64_t oldest; /* no earlier window waits */
    uint64_t newest, last_tried;
    uint64_t window;      /* the one that has changed, or 0 */
    const GArray *before; /* its series, as in UnsentRange */
    const GArray *after;  /* NULL if nothing is left of it */
} ProgressStep;

/* One that says that nothing has been sent. */
Progress progress_new(void);
void progress_clear(Progress *progress);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Progress, progress_clear)

/* A snapshot's line. `progress` is new, and must be cleared even after a failure. */
bool progress_parse(const char *text, const char *store_id, Progress *progress);
char *progress_format(const char *store_id, const Progress *progress);

/* A step's line names only the series that have changed. One that is refused changes nothing. */
bool progress_apply_step(const char *text, Progress *progress);
char *progress_format_step(uint64_t serial, const ProgressStep *step);
