/* Reads a store, whether or not an agent is writing to it. It takes no lock and changes nothing. */
#pragma once

#include "agent/store/windows.h"
#include "base/error.h"
#include "profile/recording.h"

#define NIL_UUID "00000000-0000-0000-0000-000000000000"

typedef struct StoreReader StoreReader;

/* Fails, saying why, for a folder that is no store, or one of a later format. */
StoreReader *store_reader_open(const char *path, GError **error);
void store_reader_free(StoreReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StoreReader, store_reader_free)

const char *store_reader_path(const StoreReader *reader);

/* A UUID, made with the store; NIL_UUID if the folder has only windows. */
const char *store_reader_id(const StoreReader *reader);

/* Of the folder, for openat(). It stays the reader's. */
int store_reader_folder(const StoreReader *reader);

/* False once the folder has been deleted or moved. A running agent then makes it anew. */
bool store_reader_is_current(const StoreReader *reader);

/* A new array of StoredWindow, by sequence. */
GArray *store_reader_list(const StoreReader *reader, GError **error);

/*
 * A window may have no samples. The error names the file. It is a G_FILE_ERROR unless the file is
 * damaged, and G_FILE_ERROR_NOENT if it has been deleted since it was listed. Several threads may
 * call this at once.
 */
Recording *store_reader_load(const StoreReader *reader, const StoredWindow *window, GError **error);
