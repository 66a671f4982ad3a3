/* File names, less their extension, for profiles whose names nobody has vetted. */
#pragma once

#include <glib.h>

/* Before the number that tells equal stems apart. Short enough for the terminal's table. */
#define MAX_STEM_LENGTH 48

typedef struct FileStems FileStems;

FileStems *file_stems_new(void);
void file_stems_free(FileStems *stems);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FileStems, file_stems_free)

/*
 * A new string that resembles `name` and needs no quoting in a shell or a URL. It differs from
 * earlier ones, and from `index` and `summary`, even where the file system ignores case. It never
 * ends in `.EVENT` or `.UNIT`.
 */
char *file_stems_claim(FileStems *stems, const char *name);
