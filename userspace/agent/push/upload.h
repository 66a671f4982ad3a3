/*
 * One try at a window: its requests, and how far each series has got. A series sends its requests
 * one after the other, and stops at the first that fails. Different series may go side by side.
 */
#pragma once

#include "agent/push/queue.h"

typedef struct {
    UnsentSeries unsent;
    guint next, end;    /* in the requests */
    uint64_t posted_ns; /* of the request that is on its way, or 0 */
    bool is_stopped;    /* for the rest of this try */
} SeriesDelivery;

typedef struct {
    StoredWindow window;
    GPtrArray *requests; /* of WireRequest; NULL unless it has begun */
    GArray *series;      /* of SeriesDelivery: those that were unsent, the least failing first */
    unsigned posting;    /* requests on their way */
} Delivery;

/* Leaves out what is done. Fails as store_reader_load(). */
bool delivery_begin(Delivery *delivery, const Waiting *waiting, const StoreReader *store,
                    const WireFormat *format, const char *const *labels, GError **error);

/* Puts failing series last, and stops those that are held beyond `now_ns`. */
void delivery_heed_holds(Delivery *delivery, Holds *holds, uint64_t now_ns);

/* The next request to post, which counts as on its way from now on. NULL if none can go now. */
const WireRequest *delivery_take(Delivery *delivery, uint64_t now_ns);

/*
 * The request with that body has its answer. Unless it `is_done`, its series is stopped.
 * Sets `posted_ns` to the time that delivery_take() was given.
 */
const WireRequest *delivery_answer(Delivery *delivery, GBytes *body, bool is_done,
                                   uint64_t *posted_ns);

/* A new array, as UnsentRange.series. Empty once all is done. */
GArray *delivery_unsent(const Delivery *delivery);

void delivery_end(Delivery *delivery);
