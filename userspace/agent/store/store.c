/*
 * One thread encodes windows and another writes them, so that windows which wait for a disk that
 * hangs are small, and their memory is bounded.
 */
#include "agent/store/store.h"

#include "agent/store/write_queue.h"
#include "format/pprof/writer.h"
#include "profile/model.h"

#include <math.h>
#include <signal.h>

struct Store {
    StoreTuning tuning;
    StoreWriter *writer; /* used only by `thread` */
    GThreadPool *encoder;
    GThread *thread;

    GMutex mutex; /* guards what follows */
    GCond change;
    WriteQueue queue;
    int64_t busy_since_us; /* 0 unless the writer is at the disk, perhaps with the oldest window */
    bool is_closing, has_ended;
};

typedef struct {
    Recording *recording;
    Moment end;
} AddedWindow;

static void enqueue(Store *store, const EncodedWindow *encoded)
{
    g_mutex_lock(&store->mutex);
    bool is_busy = store->busy_since_us != 0;
    if (is_busy &&
        (g_get_monotonic_time() - store->busy_since_us) / 1000 > store->tuning.timeout_ms)
        write_queue_note_slow_disk(&store->queue);
    write_queue_add(&store->queue, encoded);
    write_queue_fit(&store->queue, is_busy ? 1 : 0);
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
        pprof_write(recording, (const Profile *const *)profiles->pdata, profiles->len, out);
    if (!out || ferror(out) || fclose(out) != 0)
        g_error("out of memory for a window");
    return g_bytes_new_take(bytes, length);
}

static void encode_and_enqueue(void *data, void *store)
{
    g_autofree AddedWindow *added = data;
    g_autoptr(Recording) recording = added->recording;
    const RecordingFacts *facts = recording_facts(recording);
    EncodedWindow encoded = {
        .file = encode(recording),
        .start_unix_ms =
            MAX(0, facts->start_unix_seconds * 1000 + facts->start_nanoseconds / 1000000),
        .duration_ms = llround(facts->duration_seconds * 1000),
        .end = added->end,
    };
    for (Event event = 0; event < EVENT_COUNT; event++)
        encoded.samples[event] = recording_sample_count(recording, event);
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
    write_and_trim(store, g_queue_peek_head(&store->queue.windows), &error);
    if (!error) {
        write_queue_note_written(&store->queue);
        return;
    }
    write_queue_note_failure(&store->queue, error->message);
    if (is_last_try)
        write_queue_give_up_oldest(&store->queue);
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
    while (store->queue.windows.length > 0 || !store->is_closing) {
        if (store->queue.windows.length > 0)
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
    *store = (Store){
        .tuning = *tuning,
        .writer = writer,
        .queue = {.counters = counters, .max_bytes = tuning->queue_bytes},
    };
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

static void store_free(Store *store)
{
    g_thread_join(store->thread);
    store_writer_free(store->writer);
    write_queue_clear(&store->queue);
    g_mutex_clear(&store->mutex);
    g_cond_clear(&store->change);
    g_free(store);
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
    if (!has_ended && store->queue.windows.length > 0)
        write_queue_note_slow_disk(&store->queue);
    bool is_complete = write_queue_conclude(&store->queue, error);
    g_mutex_unlock(&store->mutex);
    if (has_ended) /* else the thread, which hangs on the disk, still uses it */
        store_free(store);
    return is_complete;
}
