#include "agent/push/queue.h"

#include "base/clock.h"

#include <stdlib.h>

#define MAX_DELAY_MS 15000

static QueuedWindow *at(const Queue *queue, guint index)
{
    return &g_array_index(queue->windows, QueuedWindow, index);
}

QueuedWindow *queue_add(Queue *queue, const StoredWindow *window, uint64_t now_ns)
{
    if (window->sequence <= queue->newest)
        return NULL;
    queue->newest = window->sequence;
    /* Agents that were started together end their windows together, so each has its own delay. */
    double delay_ms = queue->jitter * (double)MIN(window->duration_ms, MAX_DELAY_MS);
    QueuedWindow queued = {.window = *window,
                           .due_ns = now_ns + (uint64_t)delay_ms * MILLISECOND_NS};
    g_array_append_val(queue->windows, queued);
    return at(queue, queue->windows->len - 1);
}

static int compare_to_range(const void *key, const void *element)
{
    uint64_t sequence = *(const uint64_t *)key;
    const UnsentRange *range = element;
    return sequence < range->first ? -1 : sequence > range->last;
}

static const UnsentRange *range_of(const Progress *progress, uint64_t sequence)
{
    const GArray *ranges = progress->unsent;
    return ranges->len ? bsearch(&sequence, ranges->data, ranges->len, sizeof(UnsentRange),
                                 compare_to_range)
                       : NULL;
}

/*
 * The windows that push.state calls unsent, or that came after it, but that the store no longer
 * has. In a store that has never been pushed, none was waiting to be.
 */
static uint64_t count_expired(const Queue *queue, const Progress *progress)
{
    if (progress->newest == 0)
        return 0;
    uint64_t expected = queue->newest > progress->newest ? queue->newest - progress->newest : 0;
    for (guint i = 0; i < progress->unsent->len; i++) {
        const UnsentRange *range = &g_array_index(progress->unsent, UnsentRange, i);
        expected += range->last - range->first + 1;
    }
    return expected - queue->windows->len;
}

/*
 * The window that was being sent when the last process ended may have crashed it. It counts as
 * failed, which puts it behind the others, but only if they are all due as early as it is.
 */
static void make_due_together(Queue *queue)
{
    uint64_t due_ns = 0;
    for (guint i = 0; i < queue->windows->len; i++)
        due_ns = MAX(due_ns, at(queue, i)->due_ns);
    for (guint i = 0; i < queue->windows->len; i++)
        at(queue, i)->due_ns = due_ns;
}

static void queued_window_clear(void *queued)
{
    g_clear_pointer(&((QueuedWindow *)queued)->series, g_array_unref);
}

Queue queue_restore(const Progress *progress, const GArray *stored, double jitter, uint64_t now_ns)
{
    Queue queue = {
        .windows = g_array_new(false, false, sizeof(QueuedWindow)),
        .backoffs = series_backoffs_new(),
        .jitter = jitter,
    };
    g_array_set_clear_func(queue.windows, queued_window_clear);
    for (guint i = 0; i < stored->len; i++) {
        const StoredWindow *window = &g_array_index(stored, StoredWindow, i);
        const UnsentRange *range = range_of(progress, window->sequence);
        bool is_unsent = range || window->sequence > progress->newest;
        QueuedWindow *queued = is_unsent ? queue_add(&queue, window, now_ns) : NULL;
        queue.newest = MAX(queue.newest, window->sequence);
        if (!queued)
            continue;
        queued->failures = queued->keeps_backoff = window->sequence == progress->last_tried;
        if (range && range->series)
            queued->series = g_array_ref(range->series);
    }
    make_due_together(&queue);
    queue.expired_count = count_expired(&queue, progress);
    return queue;
}

static bool are_same_series(const GArray *a, const GArray *b)
{
    if (!a || !b)
        return a == b;
    return a->len == b->len && memcmp(a->data, b->data, a->len * sizeof(UnsentSeries)) == 0;
}

Progress queue_progress(const Queue *queue)
{
    Progress progress = progress_new();
    progress.newest = queue->newest;
    UnsentRange *last = NULL;
    for (guint i = 0; i < queue->windows->len; i++) {
        const QueuedWindow *queued = at(queue, i);
        uint64_t sequence = queued->window.sequence;
        if (last && last->last + 1 == sequence && are_same_series(last->series, queued->series)) {
            last->last = sequence;
            continue;
        }
        UnsentRange range = {sequence, sequence,
                             queued->series ? g_array_ref(queued->series) : NULL};
        g_array_append_val(progress.unsent, range);
        last = &g_array_index(progress.unsent, UnsentRange, progress.unsent->len - 1);
    }
    return progress;
}

ProgressStep queue_step(const Queue *queue, uint64_t last_tried)
{
    return (ProgressStep){
        .oldest = queue->windows->len ? at(queue, 0)->window.sequence : queue->newest + 1,
        .newest = queue->newest,
        .last_tried = last_tried,
    };
}

void queue_clear(Queue *queue)
{
    g_clear_pointer(&queue->windows, g_array_unref);
    g_clear_pointer(&queue->backoffs, g_hash_table_unref);
}

static int compare_to_queued(const void *key, const void *element)
{
    uint64_t sequence = *(const uint64_t *)key;
    uint64_t other = ((const QueuedWindow *)element)->window.sequence;
    return sequence < other ? -1 : sequence > other;
}

QueuedWindow *queue_find(const Queue *queue, uint64_t sequence)
{
    guint count = queue->windows->len;
    return count ? bsearch(&sequence, at(queue, 0), count, sizeof(QueuedWindow), compare_to_queued)
                 : NULL;
}

/* When the first of its series may be tried again. */
static uint64_t backoff_end_ns(const Queue *queue, const QueuedWindow *queued)
{
    uint64_t until_ns = queued->series ? UINT64_MAX : 0;
    for (guint i = 0; until_ns > 0 && i < queued->series->len; i++) {
        SeriesBackoff backoff = series_backoff_find(
            queue->backoffs, g_array_index(queued->series, UnsentSeries, i).key);
        until_ns = MIN(until_ns, backoff.until_ns);
    }
    return until_ns;
}

QueuedWindow *queue_next(const Queue *queue, uint64_t now_ns, uint64_t *due_ns)
{
    QueuedWindow *best = NULL;
    *due_ns = UINT64_MAX;
    for (guint i = queue->windows->len; i-- > 0 && (!best || best->failures);) {
        QueuedWindow *each = at(queue, i);
        uint64_t backoff_ns = backoff_end_ns(queue, each);
        uint64_t its_due_ns = MAX(each->due_ns, backoff_ns);
        *due_ns = MIN(*due_ns, its_due_ns);
        if (its_due_ns <= now_ns && (!best || each->failures < best->failures))
            best = each;
    }
    return best;
}

void queue_reset_backoffs(Queue *queue)
{
    for (guint i = 0; i < queue->windows->len; i++) {
        QueuedWindow *each = at(queue, i);
        if (each->failures && !each->keeps_backoff) {
            each->keeps_backoff = true;
            each->failures = 0;
            each->due_ns = 0;
        }
    }
}

bool queue_remove(Queue *queue, uint64_t sequence)
{
    QueuedWindow *queued = queue_find(queue, sequence);
    if (queued)
        g_array_remove_index(queue->windows, queued - at(queue, 0));
    return queued != NULL;
}

uint64_t queue_remove_until(Queue *queue, int64_t start_unix_ms)
{
    guint count = queue->windows->len;
    guint kept = 0;
    for (guint i = 0; i < count; i++) {
        QueuedWindow each = *at(queue, i);
        if (each.window.start_unix_ms > start_unix_ms) {
            *at(queue, i) = *at(queue, kept); /* a swap, so that the removed ones get freed */
            *at(queue, kept++) = each;
        }
    }
    g_array_set_size(queue->windows, kept);
    return count - kept;
}

uint64_t queue_remove_before(Queue *queue, uint64_t sequence)
{
    guint count = 0;
    while (count < queue->windows->len && at(queue, count)->window.sequence < sequence)
        count++;
    if (count)
        g_array_remove_range(queue->windows, 0, count);
    return count;
}
