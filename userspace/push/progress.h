/* The file in the store that says what has not been sent. */
#pragma once

#include "wire/format.h"

#define PUSH_STATE_FILE "push.state"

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
} Progress;

/* One that says that nothing has been sent. */
Progress progress_new(void);
void progress_clear(Progress *progress);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Progress, progress_clear)

/* Without a file, and after a failure, `progress` says that nothing has been sent. */
bool progress_read(int folder, const char *store_id, Progress *progress, GError **error);

/* Needs no free space once the file exists, unless the filesystem copies on write. */
bool progress_write(int folder, const char *store_id, const Progress *progress, bool should_sync,
                    GError **error);

/* The file's text. `progress` is new, and must be cleared even after a failure. */
bool progress_parse(const char *text, const char *store_id, Progress *progress);
char *progress_format(const char *store_id, const Progress *progress);
