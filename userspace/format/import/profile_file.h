/* Reads one pprof or folded file, whichever its content says. */
#pragma once

#include "base/error.h"
#include "profile/recording.h"

/* Only a pprof file may have no samples. An error begins with `label`, and any line number. */
Recording *profile_file_read(int fd, const char *label, bool *is_folded, GError **error);
