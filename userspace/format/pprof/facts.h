/* What a report tells beside its samples, as the message that we add to pprof. */
#pragma once

#include "format/pprof/dictionary.h"
#include "format/pprof/unpacked.h"

void facts_write(const RecordingFacts *facts, const Profile *const *profiles, size_t count,
                 Dictionary *dictionary, GzipStream *stream);

/* The file has that message. Adds each profile that it lists to the recording and `profiles`. */
bool facts_read(Unpacked *file, Recording *recording, GPtrArray *profiles, GError **error);
