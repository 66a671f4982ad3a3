/* One pprof or folded file: what its name says, and what it holds. */
#pragma once

#include "base/error.h"
#include "format/folded/reader.h"

#define STDIN_PATH "-"

/* For messages. */
const char *path_label(const char *path);

/* Whether the file has a name such as an agent gives each window in its store. */
bool path_is_of_window(const char *path);

/* A new string: the file's name without its folder and the usual endings, such as .alloc.pb.gz. */
char *path_stem(const char *path);

/*
 * `label` is the file's path, or what stands for stdin. It may tell a folded file's event, and an
 * error begins with it and any line number. Only a pprof file may have no samples. The recording
 * has all of the file's events, also those that `stated` leaves out.
 */
Recording *profile_file_read(int fd, const char *label, StatedMeasure stated, bool *is_folded,
                             GError **error);
