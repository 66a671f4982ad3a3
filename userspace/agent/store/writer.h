/* The files of a store that is being written. Every call may wait for the disk. */
#pragma once

#include "agent/store/ages.h"
#include "agent/store/store.h"

typedef struct Archive Archive;

/* A window as it waits for the disk. */
typedef struct {
    GBytes *file;
    int64_t start_unix_ms;
    uint64_t duration_ms;
    uint64_t samples;
    Moment end;
} PackedWindow;

/* A store that exists opens on a full disk too. */
Archive *archive_open(const StoreOptions *options, Counters *counters, const Moment *now,
                      GError **error);
void archive_free(Archive *archive);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_free)

/* Gives it the next sequence number. After a failure it is not there, and can be tried again. */
bool archive_write(Archive *archive, const PackedWindow *packed, GError **error);

/* Deletes what is past the limits, and brings the counters up to date. */
void archive_trim(Archive *archive, const Moment *now);
