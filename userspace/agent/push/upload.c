#include "agent/push/upload.h"

#include <malloc.h>

static SeriesUpload *series_at(const Upload *upload, guint index)
{
    return &g_array_index(upload->series, SeriesUpload, index);
}

static const WireRequest *next_request(const Upload *upload, const SeriesUpload *series)
{
    return series->next < series->end ? upload->requests->pdata[series->next] : NULL;
}

static void pass_request(const Upload *upload, SeriesUpload *series)
{
    series->unsent.done_samples += next_request(upload, series)->samples;
    series->next++;
}

static GArray *list_series(const GPtrArray *requests)
{
    GArray *all = g_array_new(false, false, sizeof(SeriesUpload));
    for (guint first = 0, end = 0; first < requests->len; first = end) {
        SeriesKey key = ((const WireRequest *)requests->pdata[first])->series;
        while (end < requests->len && ((const WireRequest *)requests->pdata[end])->series == key)
            end++;
        SeriesUpload series = {.unsent.key = key, .next = first, .end = end};
        g_array_append_val(all, series);
    }
    return all;
}

/*
 * Keeps the series of `unsent`, each from its first request that is not done. After a change of
 * --push-format one of them may not exist: the whole window is then sent again, rather than lose
 * it.
 */
static void leave_out_done(Upload *upload, const GArray *unsent)
{
    g_autoptr(GArray) left = g_array_new(false, false, sizeof(SeriesUpload));
    for (guint i = 0; i < upload->series->len; i++) {
        SeriesUpload series = *series_at(upload, i);
        const UnsentSeries *known = bsearch(&series.unsent, unsent->data, unsent->len,
                                            sizeof *known, unsent_series_compare);
        if (!known)
            continue;
        for (const WireRequest *next;
             (next = next_request(upload, &series)) &&
             series.unsent.done_samples + next->samples <= known->done_samples;)
            pass_request(upload, &series);
        g_array_append_val(left, series);
    }
    if (left->len == unsent->len) {
        g_array_unref(upload->series);
        upload->series = g_steal_pointer(&left);
    }
}

static GArray *list_unsent(const Upload *upload)
{
    GArray *unsent = g_array_new(false, false, sizeof(UnsentSeries));
    for (guint i = 0; i < upload->series->len; i++) {
        if (next_request(upload, series_at(upload, i)))
            g_array_append_val(unsent, series_at(upload, i)->unsent);
    }
    g_array_sort(unsent, unsent_series_compare);
    return unsent;
}

bool upload_begin(Upload *upload, const QueuedWindow *queued, const StoreReader *store,
                  const WireFormat *format, const char *const *labels, GError **error)
{
    *upload = (Upload){.window = queued->window};
    g_autoptr(Recording) window = store_reader_load(store, &queued->window, error);
    if (!window)
        return false;
    WindowOrigin origin = {
        .store_id = store->id,
        .sequence = queued->window.sequence,
        .node = g_get_host_name(),
        .labels = labels,
    };
    upload->requests = format->encode(window, &origin);
    upload->series = list_series(upload->requests);
    if (queued->series)
        leave_out_done(upload, queued->series);
    upload->unsent = list_unsent(upload);
    return true;
}

static int compare_failures(const void *a, const void *b, void *backoffs)
{
    unsigned left = series_backoff_find(backoffs, ((const SeriesUpload *)a)->unsent.key).failures;
    unsigned right = series_backoff_find(backoffs, ((const SeriesUpload *)b)->unsent.key).failures;
    return left < right ? -1 : left > right;
}

void upload_apply_backoffs(Upload *upload, SeriesBackoffs *backoffs, uint64_t now_ns)
{
    g_array_sort_with_data(upload->series, compare_failures, backoffs);
    for (guint i = 0; i < upload->series->len; i++) {
        SeriesUpload *series = series_at(upload, i);
        if (next_request(upload, series) &&
            series_backoff_find(backoffs, series->unsent.key).until_ns <= now_ns)
            g_queue_push_tail(&upload->ready, series);
    }
}

const WireRequest *upload_take(Upload *upload, uint64_t now_ns)
{
    SeriesUpload *series = g_queue_pop_head(&upload->ready);
    if (!series)
        return NULL;
    series->posted_ns = now_ns;
    g_queue_push_tail(&upload->in_flight, series);
    return next_request(upload, series);
}

static UnsentSeries go_on(Upload *upload, SeriesUpload *series)
{
    pass_request(upload, series);
    guint index = 0;
    g_array_binary_search(upload->unsent, &series->unsent, unsent_series_compare, &index);
    if (!next_request(upload, series)) {
        g_array_remove_index(upload->unsent, index);
        return (UnsentSeries){series->unsent.key, ALL_SAMPLES};
    }
    g_queue_push_head(&upload->ready, series);
    return g_array_index(upload->unsent, UnsentSeries, index) = series->unsent;
}

const WireRequest *upload_answer(Upload *upload, GBytes *body, bool is_done, uint64_t *posted_ns,
                                 UnsentSeries *change)
{
    GList *link = upload->in_flight.head;
    while (next_request(upload, link->data)->body != body)
        link = link->next;
    SeriesUpload *series = link->data;
    g_queue_delete_link(&upload->in_flight, link);
    const WireRequest *request = next_request(upload, series);
    *posted_ns = series->posted_ns;
    if (is_done)
        *change = go_on(upload, series);
    return request;
}

void upload_end(Upload *upload)
{
    g_clear_pointer(&upload->requests, g_ptr_array_unref);
    g_clear_pointer(&upload->series, g_array_unref);
    g_clear_pointer(&upload->unsent, g_array_unref);
    g_queue_clear(&upload->ready);
    g_queue_clear(&upload->in_flight);
    malloc_trim(0); /* or the largest window would set our size for good */
}
