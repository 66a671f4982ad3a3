/* A recording from a pprof file, ours or another profiler's. */
#pragma once

#include "profile/recording.h"

/*
 * `bytes` are not compressed, and may be anything. Returns NULL unless they are a sound profile of
 * known events within the limits on inputs. The error does not name the file.
 */
Recording *pprof_read(const uint8_t *bytes, size_t length, GError **error);

/* Whether the first bytes of a file hold the start of our additions, as pprof_write() puts it. */
bool pprof_begins_as_ours(const uint8_t *head, size_t length);
