#include "agent/push/queue.h"

#include "base/clock.h"

#include <stdlib.h>

#define MAX_HELD_BACK_MS 15000

static Waiting *at(const Queue *queue, guint index)
{
    return &g_array_index(queue->waiting, Waiting, index);
}

/* Agents that were started together end their windows together. */
static Waiting *append(Queue *queue, const StoredWindow *window, uint64_t now_ns)
{
    double held_ms = queue->phase * (double)MIN(window->duration_ms, MAX_HELD_BACK_MS);
    Waiting waiting = {.window = *window, .due_ns = now_ns + (uint64_t)held_ms * MILLISECOND_NS};
    g_array_append_val(queue->waiting, waiting);
    return at(queue, queue->waiting->len - 1);
}

void queue_add(Queue *queue, const StoredWindow *window, uint64_t now_ns)
{
    if (window->sequence <= queue->newest)
        return;
    queue->newest = window->sequence;
    append(queue, window, now_ns);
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

/* Windows that were gone before the first one was pushed have never waited. */
static uint64_t count_expired(const Queue *queue, const Progress *progress)
{
    if (progress->newest == 0)
        return 0;
    uint64_t expected = queue->newest > progress->newest ? queue->newest - progress->newest : 0;
    for (guint i = 0; i < progress->unsent->len; i++) {
        const UnsentRange *range = &g_array_index(progress->unsent, UnsentRange, i);
        expected += range->last - range->first + 1;
    }
    return expected - queue->waiting->len;
}

/* The last one tried may have crashed the process, so it must not be due before the rest. */
static void make_due_together(Queue *queue)
{
    uint64_t due_ns = 0;
    for (guint i = 0; i < queue->waiting->len; i++)
        due_ns = MAX(due_ns, at(queue, i)->due_ns);
    for (guint i = 0; i < queue->waiting->len; i++)
        at(queue, i)->due_ns = due_ns;
}

static void waiting_clear(void *waiting)
{
    g_clear_pointer(&((Waiting *)waiting)->series, g_array_unref);
}

Queue queue_restore(const Progress *progress, const GArray *stored, double phase, uint64_t now_ns)
{
    Queue queue = {
        .waiting = g_array_new(false, false, sizeof(Waiting)),
        .holds = holds_new(),
        .phase = phase,
    };
    g_array_set_clear_func(queue.waiting, waiting_clear);
    for (guint i = 0; i < stored->len; i++) {
        const StoredWindow *window = &g_array_index(stored, StoredWindow, i);
        if (window->sequence <= queue.newest)
            continue;
        queue.newest = window->sequence;
        const UnsentRange *range = range_of(progress, window->sequence);
        if (!range && window->sequence <= progress->newest)
            continue;
        Waiting *waiting = append(&queue, window, now_ns);
        waiting->failures = waiting->is_past_excuse = window->sequence == progress->last_tried;
        if (range && range->series)
            waiting->series = g_array_ref(range->series);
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
    for (guint i = 0; i < queue->waiting->len; i++) {
        const Waiting *waiting = at(queue, i);
        uint64_t sequence = waiting->window.sequence;
        if (last && last->last + 1 == sequence && are_same_series(last->series, waiting->series)) {
            last->last = sequence;
            continue;
        }
        UnsentRange range = {sequence, sequence,
                             waiting->series ? g_array_ref(waiting->series) : NULL};
        g_array_append_val(progress.unsent, range);
        last = &g_array_index(progress.unsent, UnsentRange, progress.unsent->len - 1);
    }
    return progress;
}

ProgressStep queue_step(const Queue *queue, uint64_t last_tried)
{
    return (ProgressStep){
        .oldest = queue->waiting->len ? at(queue, 0)->window.sequence : queue->newest + 1,
        .newest = queue->newest,
        .last_tried = last_tried,
    };
}

void queue_clear(Queue *queue)
{
    g_clear_pointer(&queue->waiting, g_array_unref);
    g_clear_pointer(&queue->holds, holds_free);
}

static int compare_to_waiting(const void *key, const void *element)
{
    uint64_t sequence = *(const uint64_t *)key;
    uint64_t other = ((const Waiting *)element)->window.sequence;
    return sequence < other ? -1 : sequence > other;
}

Waiting *queue_find(const Queue *queue, uint64_t sequence)
{
    guint count = queue->waiting->len;
    return count ? bsearch(&sequence, at(queue, 0), count, sizeof(Waiting), compare_to_waiting)
                 : NULL;
}

/* When the first of its series may be tried again. */
static uint64_t held_until_ns(const Queue *queue, const Waiting *waiting)
{
    uint64_t until_ns = waiting->series ? UINT64_MAX : 0;
    for (guint i = 0; until_ns > 0 && i < waiting->series->len; i++) {
        Hold hold = holds_find(queue->holds, g_array_index(waiting->series, UnsentSeries, i).key);
        until_ns = MIN(until_ns, hold.until_ns);
    }
    return until_ns;
}

Waiting *queue_next(const Queue *queue, uint64_t now_ns, uint64_t *due_ns)
{
    Waiting *best = NULL;
    *due_ns = UINT64_MAX;
    for (guint i = queue->waiting->len; i-- > 0 && (!best || best->failures);) {
        Waiting *each = at(queue, i);
        uint64_t held_ns = held_until_ns(queue, each);
        uint64_t its_due_ns = MAX(each->due_ns, held_ns);
        *due_ns = MIN(*due_ns, its_due_ns);
        if (its_due_ns <= now_ns && (!best || each->failures < best->failures))
            best = each;
    }
    return best;
}

void queue_excuse(Queue *queue)
{
    for (guint i = 0; i < queue->waiting->len; i++) {
        Waiting *each = at(queue, i);
        if (each->failures && !each->is_past_excuse) {
            each->is_past_excuse = true;
            each->failures = 0;
            each->due_ns = 0;
        }
    }
}

bool queue_remove(Queue *queue, uint64_t sequence)
{
    Waiting *waiting = queue_find(queue, sequence);
    if (waiting)
        g_array_remove_index(queue->waiting, waiting - at(queue, 0));
    return waiting != NULL;
}

uint64_t queue_remove_until(Queue *queue, int64_t start_unix_ms)
{
    guint count = queue->waiting->len;
    guint kept = 0;
    for (guint i = 0; i < count; i++) {
        Waiting each = *at(queue, i);
        if (each.window.start_unix_ms > start_unix_ms) {
            *at(queue, i) = *at(queue, kept); /* so that those which are removed get cleared */
            *at(queue, kept++) = each;
        }
    }
    g_array_set_size(queue->waiting, kept);
    return count - kept;
}

uint64_t queue_remove_before(Queue *queue, uint64_t sequence)
{
    guint count = 0;
    while (count < queue->waiting->len && at(queue, count)->window.sequence < sequence)
        count++;
    if (count)
        g_array_remove_range(queue->waiting, 0, count);
    return count;
}
