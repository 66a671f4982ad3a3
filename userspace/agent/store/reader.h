/* Reads a store, whether or not an agent is writing to it. It takes no lock and changes nothing. */
#pragma once

#include "agent/store/marker.h"
#include "agent/store/windows.h"
#include "profile/recording.h"

#define NIL_UUID "00000000-0000-0000-0000-000000000000"

typedef struct {
    char *path;
    int folder;
    char id[UUID_SIZE]; /* made with the store; NIL_UUID if the folder has only windows */
} StoreReader;

/* Fails, saying why, for a folder that is no store, or one of a later format. */
StoreReader *store_reader_open(const char *path, GError **error);
void store_reader_free(StoreReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreReader, store_reader_free)

/* A new array of StoredWindow, by sequence. */
GArray *store_reader_list(const StoreReader *reader, GError **error);

/*
 * A window may have no samples. The error names the file. It is a G_FILE_ERROR unless the file is
 * damaged, and G_FILE_ERROR_NOENT if it has been deleted since it was listed. Several threads may
 * call this at once.
 */
Recording *store_reader_load(const StoreReader *reader, const StoredWindow *window, GError **error);
