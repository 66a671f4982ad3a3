/*
 * How the push remembers what it has sent, in the store's file push.state.
 *
 * The store is the queue. Its windows are numbered in order and never change, and one window always
 * encodes to the same requests. These are grouped in series, as a rule one for each container and
 * event, and those of a series are sent in order. A request is done once the backend has accepted
 * it or rejected it for good. So all that is left to send is described by:
 *
 *   - `newest`, the highest window that has been seen. Every later one is unsent.
 *   - The ranges of earlier windows that are unsent. If these are partly sent, the range lists the
 *     series that are left, each with the number of its samples that are done.
 *   - `last_tried`, the window that is being sent. It may be what crashed the process, so the next
 *     process tries it last.
 *
 * The file has a line with all of that, the snapshot, and after it a short line, a step, for each
 * change. A line is a CRC-32 in 8 hexadecimal digits, and then JSON:
 *
 *   {"store":ID,"serial":N,"newest":N,"last_tried":N,"unsent":[[FIRST,LAST,0,0,[KEY,DONE]...]...]}
 *   [SERIAL,OLDEST,NEWEST,LAST_TRIED,WINDOW,[[KEY,DONE]...]]
 *
 * A step lists only the series of WINDOW that have changed, with a DONE of -1 for one that is
 * finished, and null in place of the list if the whole window is. A reader takes the sound snapshot
 * with the highest serial, and applies the steps behind it up to the first that is damaged or has
 * another serial. Without a sound snapshot of this store, everything is sent again.
 *
 * A line is written after the response that it records, so a crash can repeat a request but never
 * lose one. The disk is synced once for each window, so a kill repeats only the requests in flight,
 * and a power cut at most that window. Once the steps have used up their room, a new snapshot is
 * written before or behind the current lines, never over them, so a torn write loses only itself.
 * The file's room is allocated in advance, so a full disk stops none of this.
 */
#pragma once

#include "agent/store/marker.h"
#include "format/wire/format.h"

#define ALL_SAMPLES UINT64_MAX /* in a step: the series has arrived whole */

typedef struct {
    SeriesKey key;
    uint64_t done_samples;
} UnsentSeries;

/* By key. NULL, the end of a list, sorts last. */
int unsent_series_compare(const void *left, const void *right);

typedef struct {
    uint64_t first, last;
    GArray *series; /* of UnsentSeries, by key: all that is left of each window. NULL for all */
} UnsentRange;

typedef struct {
    uint64_t serial, newest, last_tried;
    GArray *unsent; /* of UnsentRange, in order */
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

/* A step's line. One that is refused changes nothing. */
bool progress_apply_step(const char *text, Progress *progress);
char *progress_format_step(uint64_t serial, const ProgressStep *step);

typedef struct {
    int folder;
    const char *store_id;
    uint64_t serial;   /* of the last snapshot */
    size_t start, end; /* of that snapshot with its steps */
    size_t step_room;  /* in bytes, until the next snapshot */
} ProgressFile;

/*
 * `file` has its folder and id. Without a file, and after a failure, `progress` says that nothing
 * has been sent.
 */
bool progress_file_read(ProgressFile *file, Progress *progress, GError **error);

/* Writes a snapshot, and waits for the disk. */
bool progress_file_write(ProgressFile *file, Progress *progress, GError **error);

/* False if a snapshot has to be written in its place. */
bool progress_file_add_step(ProgressFile *file, const ProgressStep *step, bool should_sync);
