#include "agent/query/loader.h"

/* More would only wait for the caller, who merges on one thread. */
#define MAX_THREADS 4
#define WINDOWS_AHEAD (2 * MAX_THREADS)

typedef struct {
    const ListedWindow *window;
    Recording *recording;
    GError *error;
    GAsyncQueue *done; /* gets the slot itself, once it is filled */
} Slot;

struct Loader {
    const GArray *windows;
    GThreadPool *pool;
    Slot slots[WINDOWS_AHEAD]; /* a ring */
    guint requested, taken;
};

static void fill_slot(void *data, void *unused)
{
    Slot *slot = data;
    slot->recording = store_reader_load(slot->window->store, &slot->window->name, &slot->error);
    g_async_queue_push(slot->done, slot);
}

static void request_next(Loader *loader)
{
    if (loader->requested == loader->windows->len)
        return;
    Slot *slot = &loader->slots[loader->requested % WINDOWS_AHEAD];
    slot->window = &g_array_index(loader->windows, ListedWindow, loader->requested++);
    g_thread_pool_push(loader->pool, slot, NULL);
}

Loader *loader_new(const GArray *windows, GError **error)
{
    Loader *loader = g_new0(Loader, 1);
    loader->windows = windows;
    loader->pool = g_thread_pool_new(fill_slot, NULL, (int)MIN(g_get_num_processors(), MAX_THREADS),
                                     true, error);
    if (!loader->pool) {
        g_free(loader);
        g_prefix_error(error, "cannot start reading the store: ");
        return NULL;
    }
    for (size_t i = 0; i < WINDOWS_AHEAD; i++) {
        loader->slots[i].done = g_async_queue_new();
        request_next(loader);
    }
    return loader;
}

void loader_free(Loader *loader)
{
    g_thread_pool_free(loader->pool, true, true);
    for (size_t i = 0; i < WINDOWS_AHEAD; i++) {
        recording_free(loader->slots[i].recording);
        g_clear_error(&loader->slots[i].error);
        g_async_queue_unref(loader->slots[i].done);
    }
    g_free(loader);
}

Recording *loader_next(Loader *loader, GError **error)
{
    Slot *slot = &loader->slots[loader->taken++ % WINDOWS_AHEAD];
    g_async_queue_pop(slot->done);
    Recording *recording = g_steal_pointer(&slot->recording);
    if (!recording)
        g_propagate_error(error, g_steal_pointer(&slot->error));
    request_next(loader);
    return recording;
}
