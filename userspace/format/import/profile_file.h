/* One pprof, JFR or folded file: what its name says, and what it holds. */
#pragma once

#include "base/error.h"
#include "format/folded/reader.h"

#define STDIN_PATH "-"

typedef enum {
    FILE_PPROF,
    FILE_JFR,
    FILE_FOLDED,
} FileKind;

/* What reading a file has found besides its samples. */
typedef struct {
    FileKind kind;
    GPtrArray *warnings; /* the caller's, or NULL */
} FileNotes;

/* For messages. */
const char *path_label(const char *path);

/* Whether the file has a name such as an agent gives each window in its store. */
bool path_is_of_window(const char *path);

/* A new string: the file's name without its folder and the usual endings, such as .alloc.pb.gz. */
char *path_stem(const char *path);

/*
 * `label` is the file's path, or what stands for stdin. It may tell a folded file's event, and an
 * error begins with it and any line number. A folded file has samples. The recording has all of
 * the file's events, but of those that `stated` leaves out, it may have only one sample.
 */
Recording *profile_file_read(int fd, const char *label, StatedMeasure stated, FileNotes *notes,
                             GError **error);
