#include "agent/push/upload.h"

#include <malloc.h>

static SeriesDelivery *series_at(const Delivery *delivery, guint index)
{
    return &g_array_index(delivery->series, SeriesDelivery, index);
}

static const WireRequest *next_request(const Delivery *delivery, const SeriesDelivery *series)
{
    return series->next < series->end ? delivery->requests->pdata[series->next] : NULL;
}

static void pass_request(const Delivery *delivery, SeriesDelivery *series)
{
    series->unsent.done_samples += next_request(delivery, series)->samples;
    series->next++;
}

static GArray *list_series(const GPtrArray *requests)
{
    GArray *all = g_array_new(false, false, sizeof(SeriesDelivery));
    for (guint first = 0, end = 0; first < requests->len; first = end) {
        SeriesKey key = ((const WireRequest *)requests->pdata[first])->series;
        while (end < requests->len && ((const WireRequest *)requests->pdata[end])->series == key)
            end++;
        SeriesDelivery series = {.unsent.key = key, .next = first, .end = end};
        g_array_append_val(all, series);
    }
    return all;
}

static int compare_keys(const void *a, const void *b)
{
    SeriesKey left = ((const UnsentSeries *)a)->key;
    SeriesKey right = ((const UnsentSeries *)b)->key;
    return left < right ? -1 : left > right;
}

/*
 * Another format can group the profiles otherwise. If a series is no longer found, the whole window
 * is sent again, rather than lose it.
 */
static void leave_out_done(Delivery *delivery, const GArray *unsent)
{
    g_autoptr(GArray) left = g_array_new(false, false, sizeof(SeriesDelivery));
    for (guint i = 0; i < delivery->series->len; i++) {
        SeriesDelivery series = *series_at(delivery, i);
        const UnsentSeries *known =
            bsearch(&series.unsent, unsent->data, unsent->len, sizeof *known, compare_keys);
        if (!known)
            continue;
        for (const WireRequest *next;
             (next = next_request(delivery, &series)) &&
             series.unsent.done_samples + next->samples <= known->done_samples;)
            pass_request(delivery, &series);
        g_array_append_val(left, series);
    }
    if (left->len == unsent->len) {
        g_array_unref(delivery->series);
        delivery->series = g_steal_pointer(&left);
    }
}

bool delivery_begin(Delivery *delivery, const Waiting *waiting, const StoreReader *store,
                    const WireFormat *format, const char *const *labels, GError **error)
{
    *delivery = (Delivery){.window = waiting->window};
    g_autoptr(Recording) window = store_reader_load(store, &waiting->window, error);
    if (!window)
        return false;
    WindowOrigin origin = {
        .store_id = store_reader_id(store),
        .sequence = waiting->window.sequence,
        .node = g_get_host_name(),
        .labels = labels,
    };
    delivery->requests = format->encode(window, &origin);
    delivery->series = list_series(delivery->requests);
    if (waiting->series)
        leave_out_done(delivery, waiting->series);
    return true;
}

static int compare_failures(const void *a, const void *b, void *holds)
{
    unsigned left = holds_find(holds, ((const SeriesDelivery *)a)->unsent.key).failures;
    unsigned right = holds_find(holds, ((const SeriesDelivery *)b)->unsent.key).failures;
    return left < right ? -1 : left > right;
}

void delivery_heed_holds(Delivery *delivery, Holds *holds, uint64_t now_ns)
{
    g_array_sort_with_data(delivery->series, compare_failures, holds);
    for (guint i = 0; i < delivery->series->len; i++) {
        SeriesDelivery *series = series_at(delivery, i);
        series->is_stopped = holds_find(holds, series->unsent.key).until_ns > now_ns;
    }
}

const WireRequest *delivery_take(Delivery *delivery, uint64_t now_ns)
{
    for (guint i = 0; i < delivery->series->len; i++) {
        SeriesDelivery *series = series_at(delivery, i);
        if (!series->is_stopped && !series->posted_ns && next_request(delivery, series)) {
            series->posted_ns = now_ns;
            delivery->posting++;
            return next_request(delivery, series);
        }
    }
    return NULL;
}

const WireRequest *delivery_answer(Delivery *delivery, GBytes *body, bool is_done,
                                   uint64_t *posted_ns)
{
    SeriesDelivery *series = series_at(delivery, 0);
    while (!series->posted_ns || next_request(delivery, series)->body != body)
        series++;
    const WireRequest *request = next_request(delivery, series);
    *posted_ns = series->posted_ns;
    series->posted_ns = 0;
    series->is_stopped = !is_done;
    delivery->posting--;
    if (is_done)
        pass_request(delivery, series);
    return request;
}

GArray *delivery_unsent(const Delivery *delivery)
{
    GArray *unsent = g_array_new(false, false, sizeof(UnsentSeries));
    for (guint i = 0; i < delivery->series->len; i++) {
        if (next_request(delivery, series_at(delivery, i)))
            g_array_append_val(unsent, series_at(delivery, i)->unsent);
    }
    g_array_sort(unsent, compare_keys);
    return unsent;
}

void delivery_end(Delivery *delivery)
{
    g_clear_pointer(&delivery->requests, g_ptr_array_unref);
    g_clear_pointer(&delivery->series, g_array_unref);
    malloc_trim(0); /* or the largest window would set our size for good */
}
