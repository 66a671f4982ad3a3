/* Profiles as a gzipped pprof file. docs/pprof.md says what goes where. */
#pragma once

#include "profile/recording.h"

#include <stdio.h>

/* The profiles are the recording's. A failure to write shows in ferror(out). */
void pprof_write(Recording *recording, const Profile *const *profiles, size_t count, FILE *out);

/*
 * For the end of a finished file, whose facts it replaces: gzip files in a row read as one, and of
 * a protobuf field that comes twice, the later counts.
 */
void pprof_append_facts(Recording *recording, FILE *out);
