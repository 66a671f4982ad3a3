/*
 * The output folder. We are root and its place may belong to anyone, so it is opened once, and
 * every file is created anew through that descriptor: swapping in a link redirects nothing.
 */
#pragma once

#include "base/error.h"

#include <stdio.h>
#include <sys/stat.h>

/* Need not check its writes: the stream remembers a failure. */
typedef void (*FileWriter)(FILE *out, const void *content);

/* The FileWriter for a string. */
void file_write_text(FILE *out, const void *text);

/* Closes `fd`. On failure, errno says why. */
typedef bool (*FileFiller)(int fd, FileWriter writer, const void *content);

/* The plain FileFiller. */
bool file_fill(int fd, FileWriter writer, const void *content);

typedef struct {
    const char *name;
    FileWriter writer;
    const void *content;
    FileFiller fill;
} NewFile;

/*
 * Writes it in `folder`, mode 0600, for whoever called sudo, and replaces one of that name. On
 * success `status` tells which file it is. On failure nothing is left, and errno says why. It gets
 * its name only once it is complete, so even a kill leaves no half of it.
 */
bool draft_write(int folder, const NewFile *file, struct stat *status);

typedef struct Folder Folder;

/* Creates the folder or takes an empty one, and hands it, mode 0700, to whoever called sudo. */
Folder *folder_open(const char *path, GError **error);

/* Removes the folder if folder_open() created it and it is still empty. */
void folder_close(Folder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folder, folder_close)

bool folder_was_removed(const Folder *folder);

const char *folder_path(const Folder *folder);

/* Whether its files take memory, as on a tmpfs. */
bool folder_is_in_memory(const Folder *folder);

/* Fails if `name` exists. A file that could not be finished is removed. Threads may share it. */
bool folder_write_file(Folder *folder, const char *name, FileWriter writer, const void *content,
                       GError **error);
bool folder_add_file(Folder *folder, const NewFile *file, GError **error);

/* Adds to the end of one that was written here. After a failure, it is as it was. */
bool folder_append(Folder *folder, const char *name, FileWriter writer, const void *content,
                   GError **error);

/* Those that folder_write_file() wrote, and no others. */
void folder_remove_files(Folder *folder);
