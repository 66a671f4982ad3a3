/*
 * The latest sampled releases of locks. A thread in a lock's queue is woken by the one just ahead
 * of it, but has waited for all that held the lock meanwhile. So its wait counts for the holder at
 * one random moment of it, and a slow holder gets the blame for the whole queue.
 */
#pragma once

#include "capture/waits/filing.h"

typedef struct Releases Releases;

Releases *releases_new(void);
void releases_free(Releases *releases);

/* Call it when their FrameIds become void. */
void releases_forget(Releases *releases);

/*
 * Notes a sample of EVENT_HOLDER, whose stack is `waker`. Returns the holder to blame for the part
 * of its wait after `filed_until_ns`, which is valid until the next call.
 */
Sample releases_blame(Releases *releases, const struct sample_record *record, const Sample *waker,
                      uint64_t filed_until_ns);
