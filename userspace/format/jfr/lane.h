/* A thread that reads some of a file's chunks, one after the other, into a recording of its own. */
#pragma once

#include "format/jfr/reading.h"

/* An open chunk, and what reading its events needs. */
typedef struct {
    unsigned number; /* in the file, from 1 */
    char *bytes;
    Chunk chunk;
    Settings settings;
} ChunkJob;

void chunk_job_clear(ChunkJob *job);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ChunkJob, chunk_job_clear)

typedef struct {
    Reading reading;
    ChunkJob job;
    GThread *thread;
    GError *error;
} Lane;

void lane_init(Lane *lane, EventSet wanted);
void lane_clear(Lane *lane);

/* Takes what `job` holds. The lane must have been waited for. */
void lane_start(Lane *lane, ChunkJob *job);
/* Until it has read its chunk. */
bool lane_wait(Lane *lane, GError **error);

/* Adds all that `other` has read. Both must have been waited for. */
bool lane_absorb(Lane *lane, const Lane *other, GError **error);

/* Says in which chunk it happened, unless that is the first. */
void prefix_chunk_number(GError **error, unsigned number);
