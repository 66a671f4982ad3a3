/* Decides whose file a worker reads next. No container's files wait behind those of another. */
#pragma once

#include "system/container/share.h"

#define MAX_WAITING_FILES 1024 /* for each share; they hold descriptors */
#define MAX_SHARE_BYTES (512UL << 20)
#define MAX_SHARE_ROWS (16UL << 20) /* half of the arena */

#define MAX_WORKER_HEAP (2048UL << 20)

/* One file, which several shares may want. All zero at first. */
typedef struct {
    Share *payer; /* while it has a worker, and while its result is kept */
    uint64_t started_ns;
    size_t bytes;
    size_t rows;
    size_t heap;     /* that its worker may take */
    bool needs_most; /* of the memory: a worker with the usual part ran out */
} FileJob;

typedef struct {
    GList *shares; /* those with waiting files */
    unsigned workers;
    size_t heaps; /* of those */
} WorkerQueue;

bool worker_queue_has_room(const Share *share);

/* Returns false if the share has no room for it. It may want the job already. */
bool worker_queue_add(WorkerQueue *queue, FileJob *job, Share *share);

/*
 * A job that may be given a worker now, or NULL. All workers together stay within `spare_bytes`,
 * which is what the collector's limits leave.
 */
FileJob *worker_queue_take(WorkerQueue *queue, uint64_t spare_bytes, uint64_t now_ns);

/* Its worker ran out of memory. Returns true if the job waits for another, which will get more. */
bool worker_queue_retry_with_more(WorkerQueue *queue, FileJob *job, uint64_t now_ns);

/* The most that one worker can get of that much. */
size_t worker_largest_heap(uint64_t spare_bytes);

/* One of its files was given up for want of memory. Returns the time before which it is not to be
 * tried again. */
uint64_t worker_queue_back_off(Share *share, uint64_t now_ns);

/* Its worker has failed, and it waits for another. */
void worker_queue_retry(WorkerQueue *queue, FileJob *job, uint64_t now_ns);

/* Its worker has ended. Returns false, and the job waits again, if the result does not fit. */
bool worker_queue_finish(WorkerQueue *queue, FileJob *job, size_t bytes, size_t rows,
                         uint64_t now_ns);

/* Forgets a job in any state, and makes room for as much as its result took. */
void worker_queue_drop(WorkerQueue *queue, FileJob *job);
