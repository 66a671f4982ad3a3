/*
 * The file in the store that says what has not been sent: a snapshot, and then a line for each
 * step. A new snapshot goes before or after these, never over them, so a torn write loses only
 * itself. It all happens in room that was reserved, so a full disk does not stop it.
 */
#pragma once

#include "agent/push/progress.h"

#define PUSH_STATE_FILE "push.state"

typedef struct {
    int folder;
    const char *store_id;
    uint64_t serial;   /* of the last snapshot */
    size_t start, end; /* of that snapshot with its steps */
    size_t step_room;  /* in bytes, until the next snapshot */
} ProgressFile;

/*
 * `file` has its folder and id. Without a file, and after a failure, `progress` says that nothing
 * has been sent.
 */
bool progress_file_read(ProgressFile *file, Progress *progress, GError **error);

/* Writes a snapshot, and waits for the disk. */
bool progress_file_write(ProgressFile *file, Progress *progress, GError **error);

/* False if a snapshot has to be written in its place. */
bool progress_file_add_step(ProgressFile *file, const ProgressStep *step, bool should_sync);
