/*
 * One thread encodes windows and another writes them, so that windows which wait for a disk that
 * hangs are small, and their memory is bounded.
 */
#include "agent/store/store.h"

#include "agent/store/writer.h"
#include "format/pprof/writer.h"
#include "profile/recording.h"

#include <inttypes.h>
#include <math.h>
#include <signal.h>

/* Retention frees a little of a full disk now and then. That must not count as a recovery. */
#define WRITES_TO_RECOVER 3

struct Store {
    Counters *counters;
    StoreTuning tuning;
    StoreWriter *writer; /* used only by `thread` */
    GThreadPool *encoder;
    GThread *thread;

    GMutex mutex; /* guards what follows */
    GCond change;
    GQueue windows; /* of EncodedWindow: those that wait for the disk, oldest first */
    size_t bytes;   /* of their memory */
    struct {
        char *cause; /* NULL while all is well */
        unsigned good_writes;
        uint64_t lost_windows, lost_samples;
    } outage;
    int64_t busy_since_us; /* 0 unless the writer is at the disk, perhaps with the oldest window */
    bool is_closing, has_ended;
};

typedef struct {
    Recording *recording;
    Moment end;
} AddedWindow;

static size_t memory_of(const EncodedWindow *encoded)
{
    return sizeof *encoded + g_bytes_get_size(encoded->file);
}

static void forget(Store *store, guint index)
{
    g_autofree EncodedWindow *encoded = g_queue_pop_nth(&store->windows, index);
    store->bytes -= memory_of(encoded);
    g_bytes_unref(encoded->file);
}

static void note_outage(Store *store, const char *cause)
{
    store->counters->store.is_failing = true;
    store->outage.good_writes = 0;
    if (g_strcmp0(cause, store->outage.cause) == 0)
        return;
    g_free(store->outage.cause);
    store->outage.cause = g_strdup(cause);
    g_warning("%s; windows wait in memory until they can be written", cause);
}

static void note_slow_disk(Store *store)
{
    note_outage(store, store->outage.cause ?: "the store's disk does not keep up");
}

static void lose(Store *store, guint index)
{
    const EncodedWindow *encoded = g_queue_peek_nth(&store->windows, index);
    store->outage.lost_windows++;
    for (Event event = 0; event < EVENT_COUNT; event++) {
        store->outage.lost_samples += encoded->samples[event];
        store->counters->samples[event][SAMPLES_UNWRITTEN] += encoded->samples[event];
    }
    store->counters->store.lost_windows++;
    forget(store, index);
}

static void announce_recovery(Store *store)
{
    if (store->outage.lost_windows == 0)
        g_message("the store can be written again, and no window was lost");
    else
        g_warning("the store can be written again, but %" PRIu64 " windows with %" PRIu64
                  " samples were lost",
                  store->outage.lost_windows, store->outage.lost_samples);
    g_free(store->outage.cause);
    store->outage = (typeof(store->outage)){0};
}

static void note_written(Store *store)
{
    forget(store, 0);
    if (store->outage.cause && store->windows.length == 0 &&
        ++store->outage.good_writes >= WRITES_TO_RECOVER)
        announce_recovery(store);
    store->counters->store.is_failing = false;
    store->counters->store.written_windows++;
}

static void enqueue(Store *store, const EncodedWindow *encoded)
{
    g_mutex_lock(&store->mutex);
    bool is_busy = store->busy_since_us != 0;
    if (is_busy &&
        (g_get_monotonic_time() - store->busy_since_us) / 1000 > store->tuning.timeout_ms)
        note_slow_disk(store);
    g_queue_push_tail(&store->windows, g_memdup2(encoded, sizeof *encoded));
    store->bytes += memory_of(encoded);
    /* The newest window stays, and so does the one that is being written. */
    guint oldest = is_busy ? 1 : 0;
    while (store->bytes > store->tuning.queue_bytes && store->windows.length > oldest + 1) {
        note_slow_disk(store);
        if (store->outage.lost_windows == 0)
            g_warning("too many windows wait for the store, and the oldest are being lost");
        lose(store, oldest);
    }
    g_cond_broadcast(&store->change);
    g_mutex_unlock(&store->mutex);
}

static GBytes *encode(Recording *recording)
{
    char *bytes = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&bytes, &length);
    g_autoptr(GPtrArray) profiles = recording_ranked_profiles(recording);
    if (out)
        pprof_write_window(recording, (const Profile *const *)profiles->pdata, profiles->len, out);
    if (!out || ferror(out) || fclose(out) != 0)
        g_error("out of memory for a window");
    return g_bytes_new_take(bytes, length);
}

static void encode_and_enqueue(void *data, void *store)
{
    g_autofree AddedWindow *added = data;
    g_autoptr(Recording) recording = added->recording;
    const RecordingFacts *facts = &recording->facts;
    EncodedWindow encoded = {
        .file = encode(recording),
        .start_unix_ms =
            MAX(0, facts->start_unix_seconds * 1000 + facts->start_nanoseconds / 1000000),
        .duration_ms = llround(facts->duration_seconds * 1000),
        .end = added->end,
    };
    for (Event event = 0; event < EVENT_COUNT; event++)
        encoded.samples[event] = recording->totals[event].count;
    enqueue(store, &encoded);
}

/* Lets go of the mutex while it is at the disk. `encoded` may be NULL. */
static void write_and_trim(Store *store, const EncodedWindow *encoded, GError **error)
{
    store->busy_since_us = g_get_monotonic_time();
    g_mutex_unlock(&store->mutex);
    if (encoded)
        store_writer_write(store->writer, encoded, error);
    Moment now = store->tuning.now();
    store_writer_trim(store->writer, &now);
    g_mutex_lock(&store->mutex);
    store->busy_since_us = 0;
}

static int64_t deadline_in(int milliseconds)
{
    return g_get_monotonic_time() + milliseconds * G_TIME_SPAN_MILLISECOND;
}

static void write_oldest(Store *store)
{
    bool is_last_try = store->is_closing;
    g_autoptr(GError) error = NULL;
    write_and_trim(store, g_queue_peek_head(&store->windows), &error);
    if (!error) {
        note_written(store);
        return;
    }
    note_outage(store, error->message);
    store->counters->store.write_errors++;
    if (is_last_try)
        lose(store, 0);
    else if (!store->is_closing)
        g_cond_wait_until(&store->change, &store->mutex, deadline_in(store->tuning.retry_ms));
}

/* So that a write past `ulimit -f` fails like any other. */
static void block_file_size_signal(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
}

static void *write_windows(void *data)
{
    Store *store = data;
    block_file_size_signal();
    g_mutex_lock(&store->mutex);
    write_and_trim(store, NULL, NULL);
    while (store->windows.length > 0 || !store->is_closing) {
        if (store->windows.length > 0)
            write_oldest(store);
        else
            g_cond_wait(&store->change, &store->mutex);
    }
    store->has_ended = true;
    g_cond_broadcast(&store->change);
    g_mutex_unlock(&store->mutex);
    return NULL;
}

Store *store_open_tuned(const StoreOptions *options, const StoreTuning *tuning, Counters *counters,
                        GError **error)
{
    Moment now = tuning->now();
    StoreWriter *writer = store_writer_open(options, counters, &now, error);
    if (!writer)
        return NULL;
    Store *store = g_new(Store, 1);
    *store = (Store){.counters = counters, .tuning = *tuning, .writer = writer};
    g_mutex_init(&store->mutex);
    g_cond_init(&store->change);
    store->encoder = g_thread_pool_new(encode_and_enqueue, store, 1, true, NULL);
    store->thread = g_thread_new("store", write_windows, store);
    return store;
}

Store *store_open(const StoreOptions *options, Counters *counters, GError **error)
{
    /* Kubernetes sends SIGKILL 30 s after SIGTERM. */
    static const StoreTuning tuning = {
        .now = moment_now, .queue_bytes = 16 << 20, .retry_ms = 2000, .timeout_ms = 20000};
    return store_open_tuned(options, &tuning, counters, error);
}

void store_add(Store *store, Recording *window)
{
    AddedWindow added = {.recording = window, .end = store->tuning.now()};
    g_thread_pool_push(store->encoder, g_memdup2(&added, sizeof added), NULL);
}

/* Its thread has ended, so no window waits. */
static void store_free(Store *store)
{
    g_thread_join(store->thread);
    store_writer_free(store->writer);
    g_free(store->outage.cause);
    g_mutex_clear(&store->mutex);
    g_cond_clear(&store->change);
    g_free(store);
}

/* Fails if windows still wait, or were lost and no message has counted them. */
static bool conclude(Store *store, GError **error)
{
    uint64_t windows = store->outage.lost_windows, samples = store->outage.lost_samples;
    for (const GList *link = store->windows.head; link; link = link->next, windows++) {
        for (Event event = 0; event < EVENT_COUNT; event++)
            samples += ((const EncodedWindow *)link->data)->samples[event];
    }
    if (windows > 0)
        return fail(error, "%" PRIu64 " windows with %" PRIu64 " samples are lost: %s", windows,
                    samples, store->outage.cause);
    if (store->outage.cause)
        announce_recovery(store);
    return true;
}

bool store_close(Store *store, GError **error)
{
    g_thread_pool_free(store->encoder, false, true);
    int64_t deadline = deadline_in(store->tuning.timeout_ms);
    g_mutex_lock(&store->mutex);
    store->is_closing = true;
    g_cond_broadcast(&store->change);
    while (!store->has_ended && g_cond_wait_until(&store->change, &store->mutex, deadline))
        continue;
    bool has_ended = store->has_ended;
    if (!has_ended && store->windows.length > 0)
        note_slow_disk(store);
    bool is_complete = conclude(store, error);
    g_mutex_unlock(&store->mutex);
    if (has_ended) /* else the thread, which hangs on the disk, still uses it */
        store_free(store);
    return is_complete;
}
