/* What is sent when, and what a restart remembers. */

#include "agent/push/backend.h"
#include "agent/push/backoff.h"
#include "agent/push/credentials.h"
#include "agent/push/queue.h"
#include "base/clock.h"

#include <arpa/inet.h>
#include <criterion/criterion.h>
#include <unistd.h>
#include <zlib.h>

#define WINDOW_MS 15000

static StoredWindow window_of(uint64_t sequence)
{
    return (StoredWindow){sequence, (int64_t)sequence * WINDOW_MS, WINDOW_MS};
}

/* With the windows from `first` to `last` in the store, and `text`, if any, in the file. */
static Queue restore(const char *text, uint64_t first, uint64_t last, double jitter)
{
    g_autoptr(GArray) stored = g_array_new(false, false, sizeof(StoredWindow));
    for (uint64_t sequence = first; sequence <= last; sequence++) {
        StoredWindow window = window_of(sequence);
        g_array_append_val(stored, window);
    }
    g_auto(Progress) progress = progress_new();
    cr_assert(!text || progress_parse(text, "id", &progress));
    return queue_restore(&progress, stored, jitter, 0);
}

static char *save(const Queue *queue, uint64_t last_tried)
{
    g_auto(Progress) progress = queue_progress(queue);
    progress.last_tried = last_tried;
    return progress_format("id", &progress);
}

static void expect_order(Queue *queue, const char *expected)
{
    g_autoptr(GString) order = g_string_new(NULL);
    uint64_t due_ns;
    for (QueuedWindow *next; (next = queue_next(queue, UINT64_MAX, &due_ns));) {
        g_string_append_printf(order, "%d ", (int)next->window.sequence);
        queue_remove(queue, next->window.sequence);
    }
    cr_expect_str_eq(g_strchomp(order->str), expected);
}

Test(queue, goes_from_the_newest_and_leaves_failures_for_last)
{
    g_auto(Queue) queue = restore(NULL, 3, 7, 0);
    cr_expect_eq(queue.expired_count, 0);
    queue_find(&queue, 7)->failures = 2;
    queue_find(&queue, 5)->failures = 1;
    for (uint64_t sequence = 6; sequence <= 8; sequence++)
        queue_add(&queue, (StoredWindow[]){window_of(sequence)}, 0);
    expect_order(&queue, "8 6 4 3 5 7");
}

Test(queue, resets_a_backoff_once_and_never_of_a_window_that_may_have_crashed_the_process)
{
    g_auto(Queue) before = restore(NULL, 1, 5, 0);
    g_autofree char *text = save(&before, 5);
    g_auto(Queue) queue = restore(text, 1, 5, 0);
    queue_find(&queue, 4)->failures = 1;
    queue_reset_backoffs(&queue);
    queue_find(&queue, 4)->failures = queue_find(&queue, 3)->failures = 2;
    queue_reset_backoffs(&queue);
    expect_order(&queue, "3 2 1 5 4");
}

Test(queue, delays_each_window_by_its_jitter)
{
    g_auto(Queue) queue = restore(NULL, 1, 1, 0.4);
    uint64_t due_ns;
    cr_expect_null(queue_next(&queue, 5 * SECOND_NS, &due_ns));
    cr_expect_eq(due_ns, 6 * SECOND_NS);
    cr_expect(queue_next(&queue, due_ns, &due_ns));
}

Test(queue, judges_age_by_time_and_not_by_order)
{
    g_auto(Queue) queue = restore(NULL, 1, 5, 0);
    queue_find(&queue, 4)->window.start_unix_ms = 0; /* the clock was wrong */
    cr_expect_eq(queue_remove_until(&queue, 0), 1);
    cr_expect_eq(queue_remove_until(&queue, window_of(2).start_unix_ms), 2);
    expect_order(&queue, "5 3");
}

static void leave_series(Queue *queue, uint64_t sequence, SeriesKey key, uint64_t done_samples)
{
    QueuedWindow *queued = queue_find(queue, sequence);
    queued->series = queued->series ?: g_array_new(false, false, sizeof(UnsentSeries));
    g_array_append_vals(queued->series, &(UnsentSeries){key, done_samples}, 1);
}

Test(queue, is_restored_with_its_gaps_and_parts_and_counts_what_has_expired)
{
    g_auto(Queue) before = restore(NULL, 1, 8, 0);
    queue_remove(&before, 4);
    queue_remove(&before, 8);
    leave_series(&before, 6, 0xffffffffffff, 2);
    g_autofree char *text = save(&before, 7);

    g_auto(Queue) after = restore(text, 3, 9, 0);
    cr_expect_eq(after.expired_count, 2);
    const UnsentSeries *series = (UnsentSeries *)queue_find(&after, 6)->series->data;
    cr_expect(series->key == 0xffffffffffff && series->done_samples == 2);
    cr_expect(!queue_find(&after, 5)->series && !queue_find(&after, 7)->series);
    expect_order(&after, "9 6 5 3 7");

    g_auto(Queue) much_later = restore(text, 20, 21, 0);
    cr_expect_eq(much_later.expired_count, 6 + 11);
}

Test(queue, a_partly_sent_window_waits_only_while_all_its_series_back_off)
{
    g_auto(Queue) queue = restore(NULL, 1, 3, 0);
    leave_series(&queue, 3, 'a', 0);
    leave_series(&queue, 2, 'a', 0);
    leave_series(&queue, 2, 'b', 0);
    series_backoff_add_failure(queue.backoffs, 'a', 0);
    uint64_t due_ns;
    for (uint64_t sequence = 2; sequence > 0; sequence--) {
        cr_assert_eq(queue_next(&queue, 0, &due_ns)->window.sequence, sequence);
        queue_remove(&queue, sequence);
    }
    cr_expect_null(queue_next(&queue, 0, &due_ns));
    cr_expect_eq(due_ns, series_backoff_find(queue.backoffs, 'a').until_ns);
    series_backoff_reset(queue.backoffs, 'a');
    cr_expect(queue_next(&queue, 0, &due_ns));
}

Test(progress, stays_small_while_a_series_is_refused)
{
    g_auto(Queue) queue = restore(NULL, 1, 240, 0);
    for (uint64_t sequence = 1; sequence <= 240; sequence++)
        leave_series(&queue, sequence, 0xffffffffffff, 0);
    g_autofree char *text = save(&queue, 0);
    cr_expect_lt(strlen(text), 512);
}

Test(progress, that_counts_a_windows_requests_opens_and_leaves_that_window_whole)
{
    const char *json = "{\"store\":\"id\",\"newest\":9,\"last_tried\":0,"
                       "\"unsent\":[[2,3,0,0],[7,7,2,4294967295]]}";
    g_autofree char *text =
        g_strdup_printf("%08lx%s\n", crc32_z(0, (const Bytef *)json, strlen(json)), json);
    g_auto(Queue) queue = restore(text, 1, 10, 0);
    cr_expect_null(queue_find(&queue, 7)->series);
    expect_order(&queue, "10 7 3 2");
}

Test(progress, of_a_week_is_small_and_no_damage_goes_unnoticed)
{
    g_auto(Queue) queue = restore(NULL, 1, 40320, 0);
    queue_remove(&queue, 40000);
    g_autofree char *text = save(&queue, 0);
    cr_expect_lt(strlen(text), 512);
    g_auto(Progress) progress = progress_new();
    cr_expect_not(progress_parse(text, "another id", &progress));
    for (char *at = text; *at; at++) {
        g_autofree char *cut = g_strndup(text, at - text);
        cr_expect_not(progress_parse(cut, "id", &progress));
        *at ^= 1;
        cr_expect_not(progress_parse(text, "id", &progress), "%s", text);
        *at ^= 1;
    }
}

static void expect_spread(unsigned failures, uint64_t retry_after, double least, double most)
{
    double low = G_MAXDOUBLE, high = 0;
    for (int i = 0; i < 1000; i++) {
        double seconds = (double)backoff_of_backend_ns(failures, retry_after) / SECOND_NS;
        low = MIN(low, seconds);
        high = MAX(high, seconds);
    }
    cr_expect(low >= least && high <= most && high - low > 0.9 * (most - least), "%g %g", low,
              high);
}

Test(backoff, doubles_up_to_a_bound_and_is_spread)
{
    g_random_set_seed(1);
    expect_spread(1, 0, 0.25, 0.5);
    expect_spread(4, 0, 2, 4);
    expect_spread(UINT_MAX, 0, 30, 60);
    expect_spread(1, 100, 100, 125);
    expect_spread(1, UINT64_MAX, 600, 750);
}

/* Returns why there was no whole answer. */
static char *fail_to_post(Endpoint endpoint)
{
    BackendOptions options = {endpoint, &OTLP_FORMAT, "", credentials_serve(NULL, NULL, NULL, NULL),
                              .patience_seconds = 1};
    g_autoptr(Backend) backend = backend_new(&options, NULL);
    g_autoptr(GBytes) body = g_bytes_new(NULL, 0);
    cr_assert(backend_post(backend, body, NULL));
    Response response;
    while (!backend_wait(backend, (int[]){-1, -1}, INT_MAX, &response))
        continue;
    cr_expect(response.answer == ANSWER_RETRY && !g_str_has_prefix(response.why, "HTTP"));
    return response.why;
}

Test(http, gives_up_on_a_server_that_never_answers, .timeout = 120)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size = sizeof address;
    int server = socket(AF_INET, SOCK_STREAM, 0);
    cr_assert(bind(server, (void *)&address, size) == 0 && listen(server, 1) == 0 &&
              getsockname(server, (void *)&address, &size) == 0);
    g_autofree char *url = g_strdup_printf("http://127.0.0.1:%d", ntohs(address.sin_port));
    g_auto(Endpoint) endpoint = {0};
    cr_assert(endpoint_parse(url, wire_format_find("otlp"), &endpoint, NULL));
    g_autofree char *failure = fail_to_post(endpoint);
    cr_expect(strstr(failure, "too slow"), "%s", failure);
    close(server);
}

Test(http, never_quotes_the_password_of_a_proxy, .timeout = 120)
{
    static const char *const PROXIES[] = {"htp://ann:zq7Xk2@127.0.0.1:1",
                                          "http://ann:zq7Xk2@127.0.0.1:port"};
    g_unsetenv("no_proxy");
    g_unsetenv("NO_PROXY");
    for (size_t i = 0; i < G_N_ELEMENTS(PROXIES); i++) {
        g_setenv("http_proxy", PROXIES[i], true);
        g_autofree char *failure = fail_to_post((Endpoint){.url = "http://127.0.0.1:1"});
        cr_expect(!strstr(failure, "zq7Xk2") && strstr(failure, "proxy"), "%s", failure);
    }
}
