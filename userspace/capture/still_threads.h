/*
 * Walks a thread that is off its CPU, in its live memory. Nothing stops the thread meanwhile, so
 * what was read counts only if the kernel then says that it has not run.
 */
#pragma once

#include "capture/collector.h"
#include "capture/process.h"
#include "capture/threads.h"

/*
 * Starts as all zero but for `collector`, and must be cleared before the main loop runs. Threads of
 * one process and one listing are quicker to read in a row: what they share is read once.
 */
typedef struct {
    Collector *collector;
    const Process *process;
    uint64_t listed_ns;
    Memory *memory;
} StillReader;

void still_reader_clear(StillReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StillReader, still_reader_clear)

typedef enum {
    STILL_READ,
    STILL_MOVED, /* it has run, is running, or has ended */
    STILL_LATER, /* a table is to come, objects are being moved, or its container has no time */
} StillOutcome;

typedef struct {
    Process *process;
    Sample named;           /* valid until the next sample is named */
    uint32_t owner_own_tid; /* of the lock in its sample's `awaited`; 0 if that is not certain */
} StillThread;

/* NULL unless its container is selected. A cgroup whose threads never run is made known here. */
Container *still_thread_container(Collector *collector, const struct thread_record *thread);

/*
 * Also sets listed->sample.awaited. Process events must have been taken up to the sample's time.
 * Unless it `may_wait`, it gives a truncated stack in place of STILL_LATER.
 */
StillOutcome still_thread_read(StillReader *reader, struct listed_thread *listed,
                               Container *container, bool may_wait, StillThread *found);
