/* What processes do to their address spaces, from perf's records, in order of time. */
#pragma once

#include "base/error.h"
#include "system/process/mappings.h"

#include <sys/types.h>

typedef enum {
    PROCESS_FORKED,
    PROCESS_EXECED,
    PROCESS_MAPPED,
    PROCESS_EXITED, /* its first thread did; others may live on */
    PROCESS_EVENTS_LOST,
} ProcessEventKind;

typedef struct {
    ProcessEventKind kind;
    uint64_t time_ns;
    pid_t pid;
    pid_t parent;    /* PROCESS_FORKED */
    Mapping mapping; /* PROCESS_MAPPED; its path is a plain string */
} ProcessEvent;

typedef void (*ProcessEventHandler)(const ProcessEvent *event, void *context);

typedef struct ProcessEvents ProcessEvents;

/* Starts to listen at once, to all processes in this PID namespace and below. */
ProcessEvents *process_events_new(ProcessEventHandler handler, void *context, GError **error);
void process_events_free(ProcessEvents *events);

/*
 * Listens on the CPUs that are online now, and queues a PROCESS_EVENTS_LOST for the time up to
 * then. After a failure it listens on none, and can be called again.
 */
bool process_events_reopen(ProcessEvents *events, GError **error);

/* Becomes readable when records pile up. Reopening changes it, to -1 if that fails. */
int process_events_fd(const ProcessEvents *events);

/* Whether an exec of this process up to `time_ns` has yet to be handed over. */
bool process_events_hold_exec(ProcessEvents *events, pid_t pid, uint64_t time_ns);

/* When the last loss of events that has been noticed was over; 0 if there was none. */
uint64_t process_events_lost_until(const ProcessEvents *events);

/* Whether an exec, or a mapping that overlaps this one, has yet to be handed over. */
bool process_events_hold_change(ProcessEvents *events, pid_t pid, const Mapping *mapping);

/* Hands over each event up to `time_ns`, which must not be in the future. */
void process_events_deliver(ProcessEvents *events, uint64_t time_ns);
