/*
 * The windows that wait to be sent, and which is next. The newest goes first, so that a backlog
 * never holds up fresh ones, and the backend's first "too old" settles all the rest.
 */
#pragma once

#include "agent/push/holds.h"
#include "agent/push/progress.h"
#include "agent/store/reader.h"

typedef struct {
    StoredWindow window;
    uint64_t due_ns;
    uint32_t failures;
    bool is_past_excuse; /* see queue_excuse() */
    GArray *series;      /* as in UnsentRange. Shared, so it is replaced and never changed */
    bool has_rejected_part;
} Waiting;

typedef struct {
    GArray *waiting; /* of Waiting, by sequence */
    Holds *holds;
    uint64_t newest; /* of all that it has seen */
    double phase;    /* from 0 to 1: the share of its length for which a window is held back */
    uint64_t expired_count; /* left the store while they waited; the user resets it */
} Queue;

/* Takes those of the store's windows (StoredWindow, by sequence) that have not been sent. */
Queue queue_restore(const Progress *progress, const GArray *stored, double phase, uint64_t now_ns);
Progress queue_progress(const Queue *queue);
ProgressStep queue_step(const Queue *queue, uint64_t last_tried); /* that changes no window */
void queue_clear(Queue *queue);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Queue, queue_clear)

/* Ignores a window that it has seen. */
void queue_add(Queue *queue, const StoredWindow *window, uint64_t now_ns);

/* The pointer lasts until the queue changes. NULL if that window is not waiting. */
Waiting *queue_find(const Queue *queue, uint64_t sequence);

/*
 * Of those that are due, the newest with the fewest failures. If there is none, `due_ns` says when
 * there will be, or is UINT64_MAX. One that is partly sent is not due while all its series are
 * held.
 */
Waiting *queue_next(const Queue *queue, uint64_t now_ns, uint64_t *due_ns);

/*
 * After an outage, the windows that met it take their places again. Else they would wait for the
 * whole backlog, and each be a range of its own in the progress file. It is done once for a window.
 */
void queue_excuse(Queue *queue);

/* False if it was not waiting. */
bool queue_remove(Queue *queue, uint64_t sequence);

/* Removes all that began at that time or before, and returns how many. */
uint64_t queue_remove_until(Queue *queue, int64_t start_unix_ms);

/* Likewise, all with a lower sequence. */
uint64_t queue_remove_before(Queue *queue, uint64_t sequence);
