/* The windows that wait in memory for the disk, and what users are told of them. Not thread-safe.
 */
#pragma once

#include "agent/store/writer.h"

typedef struct {
    Counters *counters;
    size_t max_bytes;
    GQueue windows; /* of PackedWindow, oldest first */
    size_t bytes;
    struct {
        char *cause; /* NULL while all is well */
        unsigned good_writes;
        uint64_t lost_windows, lost_samples;
    } trouble;
} Backlog;

void backlog_clear(Backlog *backlog);

/* Takes the window's file. */
void backlog_add(Backlog *backlog, const PackedWindow *packed);

/* Gives up the oldest windows, but for the first `spared` and the newest, until the rest fit. */
void backlog_fit(Backlog *backlog, guint spared);

/* What became of the oldest window. After a failure it stays. */
void backlog_note_written(Backlog *backlog);
void backlog_note_failure(Backlog *backlog, const char *cause);
void backlog_give_up_oldest(Backlog *backlog);

void backlog_note_slow_disk(Backlog *backlog);

/* The last word. Fails if windows still wait, or were lost and no message has counted them. */
bool backlog_conclude(Backlog *backlog, GError **error);
