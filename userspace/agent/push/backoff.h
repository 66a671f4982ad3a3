/* How long to wait between requests. Each wait is partly random, to keep a fleet out of step. */
#pragma once

#include "format/wire/format.h"

/* Before any request, after that many have failed in a row. */
uint64_t backoff_of_backend_ns(unsigned failures, uint64_t retry_after_seconds);

/* Before a window or a series that has failed that often is tried again. Others go meanwhile. */
uint64_t backoff_of_window_ns(unsigned failures);

/* After a window of that length was sent, so that a backlog does not flood the backend. */
uint64_t backoff_between_windows_ns(uint64_t duration_ms);

/* Each series backs off by itself, so that one which the backend refuses holds up no other. */
typedef struct {
    SeriesKey key;
    unsigned failures; /* in a row */
    uint64_t until_ns; /* before then it is tried only in a new window */
} SeriesBackoff;

typedef GHashTable SeriesBackoffs;

SeriesBackoffs *series_backoffs_new(void);

/* All zero for a series whose last request has not failed. */
SeriesBackoff series_backoff_find(SeriesBackoffs *backoffs, SeriesKey key);

void series_backoff_add_failure(SeriesBackoffs *backoffs, SeriesKey key, uint64_t now_ns);
void series_backoff_reset(SeriesBackoffs *backoffs, SeriesKey key);

/* Forgets the series that have not been tried for an hour, such as those of ended containers. */
void series_backoffs_expire(SeriesBackoffs *backoffs, uint64_t now_ns);
