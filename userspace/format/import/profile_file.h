/* Reads one pprof or folded file, whichever its content says. */
#pragma once

#include "base/error.h"
#include "format/folded/reader.h"

/*
 * `label` is the file's path, or what stands for stdin. It may tell a folded file's event, and an
 * error begins with it and any line number. Only a pprof file may have no samples. The recording
 * has all of the file's events, also those that `stated` leaves out.
 */
Recording *profile_file_read(int fd, const char *label, StatedMeasure stated, bool *is_folded,
                             GError **error);
