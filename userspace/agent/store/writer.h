/* The files of a store that is being written. Every call may wait for the disk. */
#pragma once

#include "agent/store/store.h"

typedef struct StoreWriter StoreWriter;

/* A window as it waits for the disk. */
typedef struct {
    GBytes *file;
    int64_t start_unix_ms;
    uint64_t duration_ms;
    uint64_t samples[EVENT_COUNT];
    Moment end;
} EncodedWindow;

/* A store that exists opens on a full disk too. */
StoreWriter *store_writer_open(const StoreOptions *options, Counters *counters, const Moment *now,
                               GError **error);
void store_writer_free(StoreWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreWriter, store_writer_free)

/* Gives it the next sequence number. After a failure it is not there, and can be tried again. */
bool store_writer_write(StoreWriter *writer, const EncodedWindow *encoded, GError **error);

/* Deletes what is past the limits, and brings the counters up to date. */
void store_writer_trim(StoreWriter *writer, const Moment *now);
