#include "agent/store/write_queue.h"

#include <inttypes.h>

/* Retention frees a little of a full disk now and then. That must not count as a recovery. */
#define WRITES_TO_RECOVER 3

static size_t memory_of(const EncodedWindow *encoded)
{
    return sizeof *encoded + g_bytes_get_size(encoded->file);
}

static void forget(WriteQueue *queue, guint index)
{
    g_autofree EncodedWindow *encoded = g_queue_pop_nth(&queue->windows, index);
    queue->bytes -= memory_of(encoded);
    g_bytes_unref(encoded->file);
}

void write_queue_clear(WriteQueue *queue)
{
    while (queue->windows.length > 0)
        forget(queue, 0);
    g_clear_pointer(&queue->outage.cause, g_free);
}

void write_queue_add(WriteQueue *queue, const EncodedWindow *encoded)
{
    g_queue_push_tail(&queue->windows, g_memdup2(encoded, sizeof *encoded));
    queue->bytes += memory_of(encoded);
}

static void note_outage(WriteQueue *queue, const char *cause)
{
    queue->counters->store.is_failing = true;
    queue->outage.good_writes = 0;
    if (g_strcmp0(cause, queue->outage.cause) == 0)
        return;
    g_free(queue->outage.cause);
    queue->outage.cause = g_strdup(cause);
    g_warning("%s; windows wait in memory until they can be written", cause);
}

void write_queue_note_slow_disk(WriteQueue *queue)
{
    note_outage(queue, queue->outage.cause ?: "the store's disk does not keep up");
}

void write_queue_note_failure(WriteQueue *queue, const char *cause)
{
    note_outage(queue, cause);
    queue->counters->store.write_errors++;
}

static void lose(WriteQueue *queue, guint index)
{
    const EncodedWindow *encoded = g_queue_peek_nth(&queue->windows, index);
    queue->outage.lost_windows++;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        queue->outage.lost_samples += encoded->samples[event];
        queue->counters->samples[event][SAMPLES_UNWRITTEN] += encoded->samples[event];
    }
    queue->counters->store.lost_windows++;
    forget(queue, index);
}

void write_queue_fit(WriteQueue *queue, guint spared)
{
    while (queue->bytes > queue->max_bytes && queue->windows.length > spared + 1) {
        write_queue_note_slow_disk(queue);
        if (queue->outage.lost_windows == 0)
            g_warning("too many windows wait for the store, and the oldest are being lost");
        lose(queue, spared);
    }
}

void write_queue_give_up_oldest(WriteQueue *queue)
{
    lose(queue, 0);
}

static void announce_recovery(WriteQueue *queue)
{
    if (queue->outage.lost_windows == 0)
        g_message("the store can be written again, and no window was lost");
    else
        g_warning("the store can be written again, but %" PRIu64 " windows with %" PRIu64
                  " samples were lost",
                  queue->outage.lost_windows, queue->outage.lost_samples);
    g_free(queue->outage.cause);
    queue->outage = (typeof(queue->outage)){0};
}

void write_queue_note_written(WriteQueue *queue)
{
    forget(queue, 0);
    if (queue->outage.cause && queue->windows.length == 0 &&
        ++queue->outage.good_writes >= WRITES_TO_RECOVER)
        announce_recovery(queue);
    queue->counters->store.is_failing = false;
    queue->counters->store.written_windows++;
}

bool write_queue_conclude(WriteQueue *queue, GError **error)
{
    uint64_t windows = queue->outage.lost_windows, samples = queue->outage.lost_samples;
    for (const GList *link = queue->windows.head; link; link = link->next, windows++) {
        for (Event event = 0; event < EVENT_COUNT; event++)
            samples += ((const EncodedWindow *)link->data)->samples[event];
    }
    if (windows > 0)
        return fail(error, "%" PRIu64 " windows with %" PRIu64 " samples are lost: %s", windows,
                    samples, queue->outage.cause);
    if (queue->outage.cause)
        announce_recovery(queue);
    return true;
}
