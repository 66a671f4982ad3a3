#include "agent/push/sender.h"

#include "base/clock.h"
#include "base/messages.h"

#include <inttypes.h>

/* A request that is cut short may arrive twice, so none begins near the end. */
#define LAST_REQUEST_NS (SENDER_STOP_MS / 2 * MILLISECOND_NS)

/* Pyroscope 2 answers only once it has stored a request, so series go side by side if need be. */
#define WINDOW_GOAL_NS SECOND_NS

static void end_upload(Sender *sender)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sender->outcome.why); i++)
        g_free(sender->outcome.why[i]);
    sender->outcome = (typeof(sender->outcome)){0};
    upload_end(&sender->upload);
}

void sender_clear(Sender *sender)
{
    failure_log_close(&sender->log);
    end_upload(sender);
    queue_clear(&sender->queue);
}

static void save_snapshot(Sender *sender, uint64_t last_tried)
{
    g_auto(Progress) progress = queue_progress(&sender->queue);
    progress.last_tried = last_tried;
    g_autoptr(GError) error = NULL;
    if (!progress_file_write(&sender->file, &progress, &error))
        failure_log_add(&sender->log, FAILURE_UNSAVED, 0, error->message);
}

/* Call it after the queue has changed. It syncs the disk only between windows. */
static void save_step(Sender *sender, ProgressStep step)
{
    if (!progress_file_add_step(&sender->file, &step, step.last_tried == 0))
        save_snapshot(sender, step.last_tried);
}

/* NULL if it has left the store meanwhile, and has been counted as expired. */
static QueuedWindow *current_window(const Sender *sender)
{
    return queue_find(&sender->queue, sender->upload.window.sequence);
}

static void go_on_to_next_window(Sender *sender)
{
    sender->resume_ns =
        clock_now_ns() + backoff_between_windows_ns(sender->upload.window.duration_ms);
}

static void dequeue_window(Sender *sender)
{
    queue_remove(&sender->queue, sender->upload.window.sequence);
    ProgressStep step = queue_step(&sender->queue, 0);
    step.window = sender->upload.window.sequence;
    save_step(sender, step);
    go_on_to_next_window(sender);
}

/* No number of failures drops a window, since the fault may well be the backend's. */
static void postpone_window(QueuedWindow *queued)
{
    if (queued)
        queued->due_ns = clock_now_ns() + backoff_of_window_ns(++queued->failures);
}

static void back_off(Sender *sender)
{
    uint64_t retry_after_seconds = sender->outcome.retry_after_seconds;
    postpone_window(current_window(sender));
    uint64_t backoff_ns = backoff_of_backend_ns(++sender->failures, retry_after_seconds);
    sender->resume_ns = clock_now_ns() + backoff_ns;
    print_verbose("push: waiting %.1f s; failures in a row: %u", (double)backoff_ns / SECOND_NS,
                  sender->failures);
    sender->was_told_to_wait = retry_after_seconds > 0;
    sender->has_failed_since_stop = sender->stop_ns != 0;
}

static void on_load_failure(Sender *sender, const GError *error)
{
    bool is_gone = g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
    if (error->domain == G_FILE_ERROR && !is_gone) {
        failure_log_add(&sender->log, FAILURE_UNREADABLE, 0, error->message);
        back_off(sender);
        return;
    }
    failure_log_add(&sender->log, is_gone ? FAILURE_EXPIRED : FAILURE_DAMAGED, 1, error->message);
    dequeue_window(sender);
}

static void begin_window(Sender *sender, QueuedWindow *queued)
{
    save_step(sender, queue_step(&sender->queue, queued->window.sequence));
    g_autoptr(GError) error = NULL;
    if (!upload_begin(&sender->upload, queued, sender->store, sender->format, sender->labels,
                      &error)) {
        on_load_failure(sender, error);
        return;
    }
    sender->outcome.is_last = sender->stop_ns && queued->failures;
    /* A new window tries all its series, and so finds out whether a limit still holds. */
    bool may_skip = queued->series && !sender->stop_ns;
    upload_apply_backoffs(&sender->upload, sender->queue.backoffs,
                          may_skip ? clock_now_ns() : UINT64_MAX);
}

/*
 * `change` is the one series that has moved on, or NULL. Once the window has the upload's own list,
 * that is all there is to save, so a response takes no longer for a window with many series.
 */
static void save_unsent_series(Sender *sender, QueuedWindow *queued, const UnsentSeries *change)
{
    g_autoptr(GArray) before = queued->series;
    g_autoptr(GArray) changes = g_array_new(false, false, sizeof(UnsentSeries));
    queued->series = g_array_ref(sender->upload.unsent);
    bool is_current = before == queued->series;
    ProgressStep step = queue_step(&sender->queue, change ? queued->window.sequence : 0);
    step.window = queued->window.sequence;
    step.before = is_current ? NULL : before;
    step.after = is_current ? g_array_append_vals(changes, change, change != NULL) : queued->series;
    save_step(sender, step);
}

/* The backend works, but refuses some series. Only these wait, while other windows go on. */
static void leave_limited_series(Sender *sender, QueuedWindow *queued)
{
    const char *why =
        sender->outcome.why[ANSWER_SERIES_LIMIT] ?: sender->outcome.why[ANSWER_SOME_LIMIT];
    if (why)
        failure_log_add(&sender->log, FAILURE_LIMITED, 0, why);
    save_unsent_series(sender, queued, NULL);
    sender->has_failed_since_stop = sender->outcome.is_last;
    postpone_window(queued);
    go_on_to_next_window(sender);
}

/* No request is in flight, and none is to follow. */
static void conclude_upload(Sender *sender)
{
    const char *too_old = sender->outcome.why[ANSWER_TOO_OLD];
    const char *some_limit = sender->outcome.why[ANSWER_SOME_LIMIT];
    QueuedWindow *queued = current_window(sender);
    if (too_old) {
        uint64_t count = queue_remove_until(&sender->queue, sender->upload.window.start_unix_ms);
        if (count)
            failure_log_add(&sender->log, FAILURE_TOO_OLD, count, too_old);
        save_snapshot(sender, 0); /* a step names only one window */
        dequeue_window(sender);
    } else if (sender->outcome.has_backend_failed) {
        back_off(sender);
    } else if (!queued || sender->upload.unsent->len == 0) {
        sender->counters->push.sent_windows += queued && !queued->has_rejected_part;
        dequeue_window(sender);
    } else if (some_limit && !queued->series) { /* on every series, so on the tenant */
        failure_log_add(&sender->log, FAILURE_UNREACHABLE, 0, some_limit);
        back_off(sender);
    } else {
        leave_limited_series(sender, queued);
    }
    series_backoffs_expire(sender->queue.backoffs, clock_now_ns());
    end_upload(sender);
}

static void on_failure(Sender *sender, const Response *response)
{
    if (response->answer == ANSWER_SERIES_LIMIT ||
        (response->answer == ANSWER_SOME_LIMIT && !response->retry_after_seconds))
        return;
    bool is_misconfigured = response->answer == ANSWER_MISCONFIGURED;
    failure_log_add(&sender->log, is_misconfigured ? FAILURE_MISCONFIGURED : FAILURE_UNREACHABLE, 0,
                    response->why);
    sender->outcome.has_backend_failed = true;
    sender->outcome.retry_after_seconds =
        MAX(sender->outcome.retry_after_seconds, response->retry_after_seconds);
    sender->latency_ns = 0;
}

/* The request is accepted or rejected, and will never be sent again. */
static void on_done(Sender *sender, const Response *response, const UnsentSeries *change)
{
    QueuedWindow *queued = current_window(sender);
    if (!queued)
        return;
    if (response->answer == ANSWER_REJECTED && !queued->has_rejected_part)
        failure_log_add(&sender->log, FAILURE_REJECTED, 1, response->why);
    queued->has_rejected_part |= response->answer == ANSWER_REJECTED;
    queued->failures = 0;
    if (sender->upload.unsent->len > 0)
        save_unsent_series(sender, queued, change);
}

static void count_request(Sender *sender, const WireRequest *request, Answer answer)
{
    if (answer != ANSWER_ACCEPTED) {
        sender->counters->push.errors++;
        return;
    }
    sender->counters->samples[request->event][SAMPLES_SENT] += request->samples;
    sender->counters->push.sent_bytes += g_bytes_get_size(request->body);
    failure_log_add_success(&sender->log);
}

void sender_handle_response(Sender *sender, const Response *response)
{
    bool is_done = response->answer == ANSWER_ACCEPTED || response->answer == ANSWER_REJECTED;
    uint64_t posted_ns = 0;
    UnsentSeries change = {0};
    const WireRequest *request =
        upload_answer(&sender->upload, response->request, is_done, &posted_ns, &change);
    uint64_t latency_ns = clock_now_ns() - posted_ns;
    print_verbose("push: window %" PRIu64 ", series %012" PRIx64 ": after %" PRIu64 " ms, %s",
                  sender->upload.window.sequence, request->series, latency_ns / MILLISECOND_NS,
                  response->why ?: "accepted");
    count_request(sender, request, response->answer);
    g_free(sender->outcome.why[response->answer]);
    sender->outcome.why[response->answer] = g_strdup(response->why);
    if (!is_done && response->answer != ANSWER_TOO_OLD) {
        series_backoff_add_failure(sender->queue.backoffs, request->series, clock_now_ns());
        on_failure(sender, response);
        return;
    }
    series_backoff_reset(sender->queue.backoffs, request->series);
    if (sender->failures > 1)
        queue_reset_backoffs(&sender->queue);
    sender->failures = 0;
    sender->was_told_to_wait = false;
    sender->latency_ns = latency_ns;
    if (is_done)
        on_done(sender, response, &change);
}

/* NULL if none is to begin before `wake_ns`. After the stop, no backoff is waited out. */
static QueuedWindow *choose_window(const Sender *sender, uint64_t *wake_ns)
{
    uint64_t now_ns = clock_now_ns();
    if (now_ns >= sender->resume_ns || sender->stop_ns)
        return queue_next(&sender->queue, sender->stop_ns ? UINT64_MAX : now_ns, wake_ns);
    *wake_ns = sender->queue.windows->len ? sender->resume_ns : UINT64_MAX;
    return NULL;
}

static bool is_too_late_to_post(const Sender *sender)
{
    return sender->stop_ns && clock_now_ns() >= sender->stop_ns + LAST_REQUEST_NS;
}

static bool may_post(const Sender *sender)
{
    uint64_t needed = sender->upload.series->len * sender->latency_ns / WINDOW_GOAL_NS;
    return !sender->outcome.has_backend_failed && !sender->outcome.why[ANSWER_TOO_OLD] &&
           current_window(sender) && !is_too_late_to_post(sender) &&
           sender->upload.in_flight.length < CLAMP(needed, 1, BACKEND_MAX_REQUESTS);
}

const WireRequest *sender_next_request(Sender *sender, uint64_t *wake_ns)
{
    Upload *upload = &sender->upload;
    if (!upload->requests) {
        QueuedWindow *queued = choose_window(sender, wake_ns);
        if (!queued)
            return NULL;
        begin_window(sender, queued);
    }
    const WireRequest *request =
        upload->requests && may_post(sender) ? upload_take(upload, clock_now_ns()) : NULL;
    if (request)
        print_verbose("push: window %" PRIu64 ", series %012" PRIx64 ": sending %" PRIu64
                      " samples of %s in %zu bytes",
                      upload->window.sequence, request->series, request->samples,
                      EVENTS[request->event].name, g_bytes_get_size(request->body));
    *wake_ns = upload->in_flight.length ? UINT64_MAX : 0;
    if (upload->requests && !upload->in_flight.length)
        conclude_upload(sender);
    return request;
}

void sender_count_queue(Sender *sender)
{
    if (sender->queue.expired_count)
        failure_log_add(&sender->log, FAILURE_EXPIRED, sender->queue.expired_count, NULL);
    sender->queue.expired_count = 0;
    sender->counters->push.backlog_windows = sender->queue.windows->len;
    sender->counters->push.known_windows = sender->counters->store.written_windows;
}

void sender_stop(Sender *sender)
{
    sender->stop_ns = clock_now_ns();
}

bool sender_is_finished(const Sender *sender)
{
    if (!sender->stop_ns)
        return false;
    uint64_t now_ns = clock_now_ns();
    if (sender->upload.requests)
        return sender->upload.in_flight.length &&
               now_ns >= sender->stop_ns + SENDER_STOP_MS * MILLISECOND_NS;
    return is_too_late_to_post(sender) || !sender->queue.windows->len ||
           sender->has_failed_since_stop ||
           (sender->was_told_to_wait && now_ns < sender->resume_ns);
}

bool sender_start(Sender *sender, const char *backend_name, GError **error)
{
    sender->log = (FailureLog){.counters = sender->counters, .backend = backend_name};
    g_autoptr(GArray) stored = store_reader_list(sender->store, error);
    if (!stored)
        return false;
    g_auto(Progress) progress = {0};
    g_autoptr(GError) damage = NULL;
    sender->file = (ProgressFile){.folder = sender->store->folder, .store_id = sender->store->id};
    if (!progress_file_read(&sender->file, &progress, &damage))
        g_warning("all windows in the store are pushed again: %s", damage->message);
    sender->queue = queue_restore(&progress, stored, g_random_double(), clock_now_ns());
    save_snapshot(sender, progress.last_tried); /* allocates its room, while there is some */
    print_verbose("push: %u of the store's %u windows are unsent", sender->queue.windows->len,
                  stored->len);
    return true;
}
