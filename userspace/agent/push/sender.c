#include "agent/push/sender.h"

#include "agent/push/upload.h"
#include "agent/push/http.h"
#include "agent/push/failure_log.h"
#include "agent/push/backoff.h"
#include "agent/push/progress_file.h"
#include "agent/push/watch.h"
#include "base/clock.h"
#include "base/fd.h"

#include <sys/signalfd.h>
#include <sys/stat.h>

/* A request that is cut short may arrive twice, so none begins near the end. */
#define LAST_REQUEST_NS (SENDER_STOP_MS / 2 * MILLISECOND_NS)
#define STOP_NS (SENDER_STOP_MS * MILLISECOND_NS)

/* Pyroscope 2 answers only once it has stored a request, so series go side by side if need be. */
#define WINDOW_GOAL_NS SECOND_NS

/* What the answers have said during one try at a window. */
typedef struct {
    bool is_last; /* a second try after the stop: no window that is left would fare better */
    bool has_backend_failed;
    uint64_t retry_after_seconds;
    char *too_old;      /* why, or NULL */
    char *series_limit; /* likewise */
    char *some_limit;   /* likewise */
} Outcome;

typedef struct {
    const SenderSetup *setup;
    Counters *counters;
    StoreReader *store;
    Watch watch;
    Queue queue;
    ProgressFile file;
    News news;
    Delivery delivery;
    Outcome outcome;
    uint64_t answer_ns;    /* how long the last request took, or 0 if the backend failed */
    unsigned failures;     /* in a row */
    uint64_t resume_ns;    /* no window begins earlier */
    bool was_told_to_wait; /* by Retry-After, which holds even for the last window */
    uint64_t stop_ns;      /* when the agent asked us to end, or 0 */
    bool has_failed_since_stop;
} Sender;

static void end_try(Sender *sender)
{
    g_free(sender->outcome.too_old);
    g_free(sender->outcome.series_limit);
    g_free(sender->outcome.some_limit);
    sender->outcome = (Outcome){0};
    delivery_end(&sender->delivery);
}

static void sender_clear(Sender *sender)
{
    news_finish(&sender->news);
    end_try(sender);
    queue_clear(&sender->queue);
    fd_clear(&sender->watch.fd);
    g_clear_pointer(&sender->store, store_reader_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Sender, sender_clear)

static void save_snapshot(Sender *sender, uint64_t last_tried)
{
    g_auto(Progress) progress = queue_progress(&sender->queue);
    progress.last_tried = last_tried;
    g_autoptr(GError) error = NULL;
    if (!progress_file_write(&sender->file, &progress, &error))
        news_of_trouble(&sender->news, TROUBLE_UNSAVED, 0, error->message);
}

/* The queue has taken the step. It waits for the disk only between windows. */
static void save_step(Sender *sender, ProgressStep step)
{
    if (!progress_file_add_step(&sender->file, &step, step.last_tried == 0))
        save_snapshot(sender, step.last_tried);
}

/* NULL if it has left the store meanwhile, and has been counted as expired. */
static Waiting *current_window(const Sender *sender)
{
    return queue_find(&sender->queue, sender->delivery.window.sequence);
}

static void go_on_to_next_window(Sender *sender)
{
    sender->resume_ns = clock_now_ns() + pause_after_window_ns(sender->delivery.window.duration_ms);
}

static void settle_window(Sender *sender)
{
    queue_remove(&sender->queue, sender->delivery.window.sequence);
    ProgressStep step = queue_step(&sender->queue, 0);
    step.window = sender->delivery.window.sequence;
    save_step(sender, step);
    go_on_to_next_window(sender);
}

/* It is never given up for failing, as nothing tells a bad window from a bad day of the backend. */
static void postpone_window(Waiting *waiting)
{
    if (waiting)
        waiting->due_ns = clock_now_ns() + pause_of_window_ns(++waiting->failures);
}

static void pause_backend(Sender *sender)
{
    uint64_t retry_after_seconds = sender->outcome.retry_after_seconds;
    postpone_window(current_window(sender));
    sender->resume_ns =
        clock_now_ns() + pause_of_backend_ns(++sender->failures, retry_after_seconds);
    sender->was_told_to_wait = retry_after_seconds > 0;
    sender->has_failed_since_stop = sender->stop_ns != 0;
}

static void on_load_failure(Sender *sender, const GError *error)
{
    bool is_gone = g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT);
    if (error->domain == G_FILE_ERROR && !is_gone) {
        news_of_trouble(&sender->news, TROUBLE_UNREADABLE, 0, error->message);
        pause_backend(sender);
        return;
    }
    news_of_trouble(&sender->news, is_gone ? TROUBLE_EXPIRED : TROUBLE_DAMAGED, 1, error->message);
    settle_window(sender);
}

static void begin_window(Sender *sender, Waiting *waiting)
{
    save_step(sender, queue_step(&sender->queue, waiting->window.sequence));
    g_autoptr(GError) error = NULL;
    if (!delivery_begin(&sender->delivery, waiting, sender->store, sender->setup->format,
                        sender->setup->labels, &error)) {
        on_load_failure(sender, error);
        return;
    }
    sender->outcome.is_last = sender->stop_ns && waiting->failures;
    /* A new window tries all its series, and so finds out whether a limit still holds. */
    bool may_skip = waiting->series && !sender->stop_ns;
    delivery_heed_holds(&sender->delivery, sender->queue.holds,
                        may_skip ? clock_now_ns() : UINT64_MAX);
}

static bool is_delivered(const Delivery *delivery)
{
    g_autoptr(GArray) unsent = delivery_unsent(delivery);
    return unsent->len == 0;
}

static void note_unsent_series(Sender *sender, Waiting *waiting, uint64_t last_tried)
{
    g_autoptr(GArray) before = waiting->series;
    waiting->series = delivery_unsent(&sender->delivery);
    ProgressStep step = queue_step(&sender->queue, last_tried);
    step.window = waiting->window.sequence;
    step.before = before;
    step.after = waiting->series;
    save_step(sender, step);
}

/* The rest of the window waits for its series alone, while the backend gets other windows. */
static void leave_limited_series(Sender *sender, Waiting *waiting)
{
    const char *why = sender->outcome.series_limit ?: sender->outcome.some_limit;
    if (why)
        news_of_trouble(&sender->news, TROUBLE_LIMITED, 0, why);
    note_unsent_series(sender, waiting, 0);
    sender->has_failed_since_stop = sender->outcome.is_last;
    postpone_window(waiting);
    go_on_to_next_window(sender);
}

/* No request is on its way, and none is to follow. */
static void conclude_try(Sender *sender)
{
    const Outcome *outcome = &sender->outcome;
    Waiting *waiting = current_window(sender);
    if (outcome->too_old) {
        uint64_t count = queue_remove_until(&sender->queue, sender->delivery.window.start_unix_ms);
        if (count)
            news_of_trouble(&sender->news, TROUBLE_TOO_OLD, count, outcome->too_old);
        save_snapshot(sender, 0); /* A step could not name them all. */
        settle_window(sender);
    } else if (outcome->has_backend_failed) {
        pause_backend(sender);
    } else if (!waiting || is_delivered(&sender->delivery)) {
        sender->counters->push.sent_windows += waiting && !waiting->has_rejected_part;
        settle_window(sender);
    } else if (outcome->some_limit && !waiting->series) { /* No series of it has passed. */
        news_of_trouble(&sender->news, TROUBLE_UNREACHABLE, 0, outcome->some_limit);
        pause_backend(sender);
    } else {
        leave_limited_series(sender, waiting);
    }
    holds_age(sender->queue.holds, clock_now_ns());
    end_try(sender);
}

static void keep_text(char **kept, const char *text)
{
    g_free(*kept);
    *kept = g_strdup(text);
}

static void on_failure(Sender *sender, const Verdict *verdict)
{
    Outcome *outcome = &sender->outcome;
    if (verdict->answer == ANSWER_SERIES_LIMIT) {
        keep_text(&outcome->series_limit, verdict->why);
    } else if (verdict->answer == ANSWER_SOME_LIMIT && !verdict->retry_after_seconds) {
        keep_text(&outcome->some_limit, verdict->why);
    } else {
        Trouble trouble =
            verdict->answer == ANSWER_MISCONFIGURED ? TROUBLE_MISCONFIGURED : TROUBLE_UNREACHABLE;
        news_of_trouble(&sender->news, trouble, 0, verdict->why);
        outcome->has_backend_failed = true;
        outcome->retry_after_seconds =
            MAX(outcome->retry_after_seconds, verdict->retry_after_seconds);
        sender->answer_ns = 0;
    }
}

/* The request is accepted or rejected, and will never be sent again. */
static void on_done(Sender *sender, const Verdict *verdict)
{
    Waiting *waiting = current_window(sender);
    if (!waiting)
        return;
    if (verdict->answer == ANSWER_REJECTED && !waiting->has_rejected_part)
        news_of_trouble(&sender->news, TROUBLE_REJECTED, 1, verdict->why);
    waiting->has_rejected_part |= verdict->answer == ANSWER_REJECTED;
    waiting->failures = 0;
    if (!is_delivered(&sender->delivery))
        note_unsent_series(sender, waiting, waiting->window.sequence);
}

static void count_request(Sender *sender, const WireRequest *request, Answer answer)
{
    if (answer != ANSWER_ACCEPTED) {
        sender->counters->push.errors++;
        return;
    }
    sender->counters->push.sent_samples += request->samples;
    sender->counters->push.sent_bytes += g_bytes_get_size(request->body);
    news_of_success(&sender->news);
}

static void on_verdict(Sender *sender, const Verdict *verdict)
{
    bool is_done = verdict->answer == ANSWER_ACCEPTED || verdict->answer == ANSWER_REJECTED;
    uint64_t posted_ns = 0;
    const WireRequest *request =
        delivery_answer(&sender->delivery, verdict->request, is_done, &posted_ns);
    count_request(sender, request, verdict->answer);
    if (!is_done && verdict->answer != ANSWER_TOO_OLD) {
        holds_add_failure(sender->queue.holds, request->series, clock_now_ns());
        on_failure(sender, verdict);
        return;
    }
    holds_lift(sender->queue.holds, request->series);
    if (sender->failures > 1)
        queue_excuse(&sender->queue);
    sender->failures = 0;
    sender->was_told_to_wait = false;
    sender->answer_ns = clock_now_ns() - posted_ns;
    if (is_done)
        on_done(sender, verdict);
    else
        keep_text(&sender->outcome.too_old, verdict->why);
}

/* NULL if none is to begin before `wake_ns`. At the end, the time for pauses is over. */
static Waiting *choose_window(const Sender *sender, uint64_t *wake_ns)
{
    uint64_t now_ns = clock_now_ns();
    if (now_ns >= sender->resume_ns || sender->stop_ns)
        return queue_next(&sender->queue, sender->stop_ns ? UINT64_MAX : now_ns, wake_ns);
    *wake_ns = sender->queue.waiting->len ? sender->resume_ns : UINT64_MAX;
    return NULL;
}

/* After a chown we could read no window. The agent starts us again, as the new owner. */
static bool check_owner(const Sender *sender, GError **error)
{
    struct stat store;
    return fstat(store_reader_folder(sender->store), &store) != 0 ||
           store.st_uid == sender->setup->store_owner || fail(error, "the store has a new owner");
}

static bool is_too_late_to_post(const Sender *sender)
{
    return sender->stop_ns && clock_now_ns() >= sender->stop_ns + LAST_REQUEST_NS;
}

/* NULL if none is to be posted now. */
static const WireRequest *take_request(Sender *sender)
{
    uint64_t needed = sender->delivery.series->len * sender->answer_ns / WINDOW_GOAL_NS;
    bool may_post = !sender->outcome.has_backend_failed && !sender->outcome.too_old &&
                    current_window(sender) && !is_too_late_to_post(sender) &&
                    sender->delivery.posting < CLAMP(needed, 1, HTTP_MAX_REQUESTS);
    return may_post ? delivery_take(&sender->delivery, clock_now_ns()) : NULL;
}

/* Sets `wake_ns` to when there is more to do, unless something happens before. */
static bool work(Sender *sender, uint64_t *wake_ns, GError **error)
{
    if (!sender->delivery.requests) {
        Waiting *waiting = choose_window(sender, wake_ns);
        if (!waiting)
            return true;
        if (!check_owner(sender, error))
            return false;
        begin_window(sender, waiting);
    }
    *wake_ns = 0;
    if (!sender->delivery.requests)
        return true;
    for (const WireRequest *request; (request = take_request(sender));) {
        if (!backend_post(sender->setup->backend, request->body, error))
            return false;
    }
    if (sender->delivery.posting)
        *wake_ns = UINT64_MAX;
    else
        conclude_try(sender);
    return true;
}

/* systemd signals all processes at once, but the last window is there only when the agent does. */
static bool is_asked_to_stop(const Sender *sender)
{
    struct signalfd_siginfo signal;
    while (read(sender->setup->signals, &signal, sizeof signal) == sizeof signal)
        if (signal.ssi_pid == (uint32_t)getppid())
            return true;
    return false;
}

static void publish_queue(Sender *sender)
{
    if (sender->queue.expired_count)
        news_of_trouble(&sender->news, TROUBLE_EXPIRED, sender->queue.expired_count, NULL);
    sender->queue.expired_count = 0;
    sender->counters->push.backlog_windows = sender->queue.waiting->len;
    sender->counters->push.known_windows = sender->counters->store.written_windows;
}

static bool wait_for_events(Sender *sender, uint64_t wake_ns, GError **error)
{
    uint64_t now_ns = clock_now_ns();
    wake_ns = MIN(wake_ns, sender->stop_ns ? sender->stop_ns + STOP_NS : sender->watch.check_ns);
    int timeout_ms = wake_ns > now_ns ? (int)((wake_ns - now_ns) / MILLISECOND_NS + 1) : 0;
    int fds[] = {sender->watch.fd, sender->setup->signals};
    Verdict verdict;
    if (backend_wait(sender->setup->backend, fds, timeout_ms, &verdict)) {
        on_verdict(sender, &verdict);
        g_free(verdict.why);
    }
    bool should_stop = is_asked_to_stop(sender);
    if (should_stop)
        sender->stop_ns = clock_now_ns();
    return watch_update(&sender->watch, sender->store, &sender->queue, should_stop, error);
}

static bool is_finished(const Sender *sender)
{
    if (!sender->stop_ns)
        return false;
    uint64_t now_ns = clock_now_ns();
    if (sender->delivery.requests)
        return sender->delivery.posting && now_ns >= sender->stop_ns + STOP_NS;
    return is_too_late_to_post(sender) || !sender->queue.waiting->len ||
           sender->has_failed_since_stop ||
           (sender->was_told_to_wait && now_ns < sender->resume_ns);
}

static bool open_queue(Sender *sender, GError **error)
{
    const char *path = sender->setup->store_path;
    if (!(sender->store = store_reader_open(path, error)))
        return false;
    sender->watch = watch_open(path, sender->counters);
    g_autoptr(GArray) stored = store_reader_list(sender->store, error);
    if (!stored)
        return false;
    g_auto(Progress) progress = {0};
    g_autoptr(GError) damage = NULL;
    sender->file = (ProgressFile){.folder = store_reader_folder(sender->store),
                                  .store_id = store_reader_id(sender->store)};
    if (!progress_file_read(&sender->file, &progress, &damage))
        g_warning("all windows in the store are pushed again: %s", damage->message);
    sender->queue = queue_restore(&progress, stored, g_random_double(), clock_now_ns());
    save_snapshot(sender, progress.last_tried); /* takes its room before the disk is full */
    return true;
}

bool sender_run(const SenderSetup *setup, GError **error)
{
    g_auto(Sender) sender = {
        .setup = setup,
        .counters = setup->counters,
        .watch.fd = -1,
        .news = {.counters = setup->counters, .backend = backend_name(setup->backend)},
    };
    if (!open_queue(&sender, error))
        return false;
    for (uint64_t wake_ns = 0; !is_finished(&sender);) {
        if (!work(&sender, &wake_ns, error))
            return false;
        publish_queue(&sender);
        if (!is_finished(&sender) && !wait_for_events(&sender, wake_ns, error))
            return false;
    }
    publish_queue(&sender);
    if (sender.queue.waiting->len)
        g_message("unsent windows wait in the store for the next start: %u",
                  sender.queue.waiting->len);
    return true;
}
