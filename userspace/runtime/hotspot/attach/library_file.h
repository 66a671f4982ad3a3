/* Puts the helper, which the binary carries, where a JVM can load it. For children only. */
#pragma once

#include "runtime/hotspot/attach/job.h"

#define LIBRARY_PREFIX ".jprof-helper-"

typedef struct {
    int folder_fd;
    Identity writer;
    char *name;
    char *path; /* as the JVM sees it */
} LibraryFile;

/*
 * Chooses the place, and writes nothing yet. `loaded_path`, unless NULL, is the path by which the
 * JVM knows an earlier copy: only that path reaches the copy instead of adding one.
 */
LibraryFile *library_file_plan(const Job *job, const char *loaded_path, GError **error);
void library_file_free(LibraryFile *library);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LibraryFile, library_file_free)

/* Both change the caller's identity. */
bool library_file_write(const LibraryFile *library, GError **error);
void library_file_remove(const LibraryFile *library);
