/* The windows that wait in memory for the disk, and the messages about them. Not thread-safe. */
#pragma once

#include "agent/store/writer.h"

typedef struct {
    Counters *counters;
    size_t max_bytes;
    GQueue windows; /* of EncodedWindow, oldest first */
    size_t bytes;
    struct {
        char *cause; /* NULL while all is well */
        unsigned good_writes;
        uint64_t lost_windows, lost_samples;
    } outage;
} WriteQueue;

void write_queue_clear(WriteQueue *queue);

/* Takes the window's file. */
void write_queue_add(WriteQueue *queue, const EncodedWindow *encoded);

/* Gives up the oldest windows, but for the first `spared` and the newest, until the rest fit. */
void write_queue_fit(WriteQueue *queue, guint spared);

/* What became of the oldest window. After a failure it stays. */
void write_queue_note_written(WriteQueue *queue);
void write_queue_note_failure(WriteQueue *queue, const char *cause);
void write_queue_give_up_oldest(WriteQueue *queue);

void write_queue_note_slow_disk(WriteQueue *queue);

/* For the end. Fails if windows still wait, or were lost and no message has counted them. */
bool write_queue_conclude(WriteQueue *queue, GError **error);
