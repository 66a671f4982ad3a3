#include "agent/store/write_queue.h"

#include <inttypes.h>

/* So that a disk which is now full and now not, as retention frees a little, is reported once. */
#define WRITES_TO_RECOVER 3

static size_t memory_of(const PackedWindow *packed)
{
    return sizeof *packed + g_bytes_get_size(packed->file);
}

static void forget(Backlog *backlog, guint index)
{
    g_autofree PackedWindow *packed = g_queue_pop_nth(&backlog->windows, index);
    backlog->bytes -= memory_of(packed);
    g_bytes_unref(packed->file);
}

void backlog_clear(Backlog *backlog)
{
    while (backlog->windows.length > 0)
        forget(backlog, 0);
    g_clear_pointer(&backlog->trouble.cause, g_free);
}

void backlog_add(Backlog *backlog, const PackedWindow *packed)
{
    g_queue_push_tail(&backlog->windows, g_memdup2(packed, sizeof *packed));
    backlog->bytes += memory_of(packed);
}

static void note_trouble(Backlog *backlog, const char *cause)
{
    backlog->counters->store.is_failing = true;
    backlog->trouble.good_writes = 0;
    if (g_strcmp0(cause, backlog->trouble.cause) == 0)
        return;
    g_free(backlog->trouble.cause);
    backlog->trouble.cause = g_strdup(cause);
    g_warning("%s; windows wait in memory until they can be written", cause);
}

void backlog_note_slow_disk(Backlog *backlog)
{
    note_trouble(backlog, backlog->trouble.cause ?: "the store's disk does not keep up");
}

void backlog_note_failure(Backlog *backlog, const char *cause)
{
    note_trouble(backlog, cause);
    backlog->counters->store.write_errors++;
}

static void lose(Backlog *backlog, guint index)
{
    const PackedWindow *packed = g_queue_peek_nth(&backlog->windows, index);
    backlog->trouble.lost_windows++;
    backlog->trouble.lost_samples += packed->samples;
    backlog->counters->store.lost_samples += packed->samples;
    backlog->counters->store.lost_windows++;
    forget(backlog, index);
}

void backlog_fit(Backlog *backlog, guint spared)
{
    while (backlog->bytes > backlog->max_bytes && backlog->windows.length > spared + 1) {
        backlog_note_slow_disk(backlog);
        if (backlog->trouble.lost_windows == 0)
            g_warning("too many windows wait for the store, and the oldest are being lost");
        lose(backlog, spared);
    }
}

void backlog_give_up_oldest(Backlog *backlog)
{
    lose(backlog, 0);
}

static void announce_recovery(Backlog *backlog)
{
    if (backlog->trouble.lost_windows == 0)
        g_message("the store can be written again, and no window was lost");
    else
        g_warning("the store can be written again, but %" PRIu64 " windows with %" PRIu64
                  " samples were lost",
                  backlog->trouble.lost_windows, backlog->trouble.lost_samples);
    g_free(backlog->trouble.cause);
    backlog->trouble = (typeof(backlog->trouble)){0};
}

void backlog_note_written(Backlog *backlog)
{
    forget(backlog, 0);
    if (backlog->trouble.cause && backlog->windows.length == 0 &&
        ++backlog->trouble.good_writes >= WRITES_TO_RECOVER)
        announce_recovery(backlog);
    backlog->counters->store.is_failing = false;
    backlog->counters->store.written_windows++;
}

bool backlog_conclude(Backlog *backlog, GError **error)
{
    uint64_t windows = backlog->trouble.lost_windows, samples = backlog->trouble.lost_samples;
    for (const GList *link = backlog->windows.head; link; link = link->next, windows++)
        samples += ((const PackedWindow *)link->data)->samples;
    if (windows > 0)
        return fail(error, "%" PRIu64 " windows with %" PRIu64 " samples are lost: %s", windows,
                    samples, backlog->trouble.cause);
    if (backlog->trouble.cause)
        announce_recovery(backlog);
    return true;
}
