/*
 * One attempt at sending a window: its requests, and how far each series has got. A series sends
 * its requests one after the other, and stops at the first that fails. Different series may go side
 * by side.
 */
#pragma once

#include "agent/push/queue.h"

typedef struct {
    UnsentSeries unsent;
    guint next, end;    /* in the requests */
    uint64_t posted_ns; /* of its last request */
} SeriesUpload;

typedef struct {
    StoredWindow window;
    GPtrArray *requests; /* of WireRequest; NULL unless it has begun */
    GArray *series;      /* of SeriesUpload: those that were unsent, the least failing first */
    GArray *unsent;      /* what is left of them now, as UnsentRange.series */
    GQueue ready;        /* those that may post their next request */
    GQueue in_flight;    /* those that wait for an answer */
} Upload;

/* Encodes the window, and leaves out the requests that are done. Fails as store_reader_load(). */
bool upload_begin(Upload *upload, const QueuedWindow *queued, const StoreReader *store,
                  const WireFormat *format, const char *const *labels, GError **error);

/* Readies the series, the failing ones last, but for those that back off beyond `now_ns`. */
void upload_apply_backoffs(Upload *upload, SeriesBackoffs *backoffs, uint64_t now_ns);

/* The next request to post, which is in flight from now on. NULL if none can go now. */
const WireRequest *upload_take(Upload *upload, uint64_t now_ns);

/*
 * The request with that body has its answer. Unless it `is_done`, its series is stopped. Sets
 * `posted_ns` to the time that upload_take() was given, and `change` as a ProgressStep lists it.
 */
const WireRequest *upload_answer(Upload *upload, GBytes *body, bool is_done, uint64_t *posted_ns,
                                 UnsentSeries *change);

void upload_end(Upload *upload);
