/* Profiles as a gzipped pprof file. docs/pprof.md says what goes where. */
#pragma once

#include "profile/recording.h"

#include <stdio.h>

/* The profiles are the recording's. A failure to write shows in ferror(out). */
void pprof_write(Recording *recording, const Profile *const *profiles, size_t count, FILE *out);

/* Likewise, but cheaper: overloads keep their signatures, and get no names of their own. */
void pprof_write_window(Recording *recording, const Profile *const *profiles, size_t count,
                        FILE *out);

/*
 * For the end of a finished file, whose facts it replaces: gzip files in a row read as one, and of
 * a protobuf field that comes twice, the later counts. The file must hold only one event.
 */
void pprof_append_facts(Recording *recording, FILE *out);

/* Some samples of a profile, without times or ids of their own. */
typedef struct {
    Recording *recording;
    const Profile *profile;
    const StoredSample *samples;
    size_t sample_count;
    int64_t start_unix_ns, duration_ns;
} PlainProfile;

/* For backends: no facts, and no labels, each value of which would be a series. */
GBytes *pprof_encode_plain(const PlainProfile *plain);
