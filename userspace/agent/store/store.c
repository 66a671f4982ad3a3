/*
 * One thread packs windows and another writes them, so that windows which wait for a disk that
 * hangs are small, and their memory is bounded.
 */
#include "agent/store/store.h"

#include "agent/store/write_queue.h"
#include "agent/store/tuning.h"
#include "format/pprof/writer.h"
#include "profile/model.h"

#include <math.h>
#include <signal.h>

struct Store {
    StoreTuning tuning;
    Archive *archive; /* the writer's */
    GThreadPool *packer;
    GThread *writer;

    GMutex mutex; /* guards what follows */
    GCond change;
    Backlog backlog;
    int64_t busy_since_us; /* 0 unless the writer is at the disk, perhaps with the oldest window */
    bool is_closing, has_ended;
};

typedef struct {
    Recording *recording;
    Moment end;
} AddedWindow;

static void enqueue(Store *store, const PackedWindow *packed)
{
    g_mutex_lock(&store->mutex);
    bool is_busy = store->busy_since_us != 0;
    if (is_busy &&
        (g_get_monotonic_time() - store->busy_since_us) / 1000 > store->tuning.patience_ms)
        backlog_note_slow_disk(&store->backlog);
    backlog_add(&store->backlog, packed);
    backlog_fit(&store->backlog, is_busy ? 1 : 0);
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

static void pack(void *data, void *store)
{
    g_autofree AddedWindow *added = data;
    g_autoptr(Recording) recording = added->recording;
    const RecordingFacts *facts = recording_facts(recording);
    PackedWindow packed = {
        .file = encode(recording),
        .start_unix_ms =
            MAX(0, facts->start_unix_seconds * 1000 + facts->start_nanoseconds / 1000000),
        .duration_ms = llround(facts->duration_seconds * 1000),
        .samples = recording_sample_count(recording, EVENT_CPU),
        .end = added->end,
    };
    enqueue(store, &packed);
}

/* Lets go of the mutex while it is at the disk. `packed` may be NULL. */
static void write_and_trim(Store *store, const PackedWindow *packed, GError **error)
{
    store->busy_since_us = g_get_monotonic_time();
    g_mutex_unlock(&store->mutex);
    if (packed)
        archive_write(store->archive, packed, error);
    Moment now = store->tuning.now();
    archive_trim(store->archive, &now);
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
    write_and_trim(store, g_queue_peek_head(&store->backlog.windows), &error);
    if (!error) {
        backlog_note_written(&store->backlog);
        return;
    }
    backlog_note_failure(&store->backlog, error->message);
    if (is_last_try)
        backlog_give_up_oldest(&store->backlog);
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
    while (store->backlog.windows.length > 0 || !store->is_closing) {
        if (store->backlog.windows.length > 0)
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
    Archive *archive = archive_open(options, counters, &now, error);
    if (!archive)
        return NULL;
    Store *store = g_new(Store, 1);
    *store = (Store){
        .tuning = *tuning,
        .archive = archive,
        .backlog = {.counters = counters, .max_bytes = tuning->backlog_bytes},
    };
    g_mutex_init(&store->mutex);
    g_cond_init(&store->change);
    store->packer = g_thread_pool_new(pack, store, 1, true, NULL);
    store->writer = g_thread_new("store", write_windows, store);
    return store;
}

Store *store_open(const StoreOptions *options, Counters *counters, GError **error)
{
    /* Kubernetes sends SIGKILL 30 s after SIGTERM. */
    static const StoreTuning tuning = {
        .now = moment_now, .backlog_bytes = 16 << 20, .retry_ms = 2000, .patience_ms = 20000};
    return store_open_tuned(options, &tuning, counters, error);
}

void store_add(Store *store, Recording *window)
{
    AddedWindow added = {.recording = window, .end = store->tuning.now()};
    g_thread_pool_push(store->packer, g_memdup2(&added, sizeof added), NULL);
}

static void store_free(Store *store)
{
    g_thread_join(store->writer);
    archive_free(store->archive);
    backlog_clear(&store->backlog);
    g_mutex_clear(&store->mutex);
    g_cond_clear(&store->change);
    g_free(store);
}

bool store_close(Store *store, GError **error)
{
    g_thread_pool_free(store->packer, false, true);
    int64_t deadline = deadline_in(store->tuning.patience_ms);
    g_mutex_lock(&store->mutex);
    store->is_closing = true;
    g_cond_broadcast(&store->change);
    while (!store->has_ended && g_cond_wait_until(&store->change, &store->mutex, deadline))
        continue;
    bool has_ended = store->has_ended;
    if (!has_ended && store->backlog.windows.length > 0)
        backlog_note_slow_disk(&store->backlog);
    bool is_complete = backlog_conclude(&store->backlog, error);
    g_mutex_unlock(&store->mutex);
    if (has_ended) /* else the writer, which hangs, keeps it */
        store_free(store);
    return is_complete;
}
