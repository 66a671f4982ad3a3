/*
 * The windows that wait to be sent, and which is next. The newest goes first, so that a backlog
 * never holds up fresh ones, and the backend's first "too old" disposes of all the rest.
 */
#pragma once

#include "agent/push/backoff.h"
#include "agent/push/progress.h"
#include "agent/store/reader.h"

typedef struct {
    StoredWindow window;
    uint64_t due_ns;    /* it is not tried earlier */
    uint32_t failures;  /* in a row */
    bool keeps_backoff; /* through queue_reset_backoffs() */
    GArray *series;     /* as in UnsentRange. Shared, so an upload changes only its own */
    bool has_rejected_part;
} QueuedWindow;

typedef struct {
    GArray *windows; /* of QueuedWindow, by sequence */
    SeriesBackoffs *backoffs;
    uint64_t newest;        /* of all the sequences that it has seen */
    double jitter;          /* from 0 to 1: a window is delayed by this share of its length */
    uint64_t expired_count; /* left the store while they waited; the caller resets it */
} Queue;

/* Takes those of the store's windows (StoredWindow, by sequence) that have not been sent. */
Queue queue_restore(const Progress *progress, const GArray *stored, double jitter, uint64_t now_ns);
Progress queue_progress(const Queue *queue);
ProgressStep queue_step(const Queue *queue, uint64_t last_tried); /* one that names no window */
void queue_clear(Queue *queue);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Queue, queue_clear)

/* Ignores a window that it has seen, and then returns NULL. */
QueuedWindow *queue_add(Queue *queue, const StoredWindow *window, uint64_t now_ns);

/* The pointer lasts until the queue changes. NULL if that window is not waiting. */
QueuedWindow *queue_find(const Queue *queue, uint64_t sequence);

/*
 * Of those that are due, the newest with the fewest failures. If there is none, `due_ns` says when
 * there will be, or is UINT64_MAX. One that is partly sent is not due while all its series back
 * off.
 */
QueuedWindow *queue_next(const Queue *queue, uint64_t now_ns, uint64_t *due_ns);

/*
 * For the end of an outage: the windows that failed in it were not at fault, and should not go
 * behind the whole backlog. Each window is forgiven once, so that a bad one does stay behind.
 */
void queue_reset_backoffs(Queue *queue);

/* False if it was not waiting. */
bool queue_remove(Queue *queue, uint64_t sequence);

/* Removes all that began at that time or before, and returns how many. */
uint64_t queue_remove_until(Queue *queue, int64_t start_unix_ms);

/* Likewise, all with a lower sequence. */
uint64_t queue_remove_before(Queue *queue, uint64_t sequence);
