/* The agent's figures, in memory that it shares with the processes that push and serve them. */
#pragma once

#include "base/error.h"
#include "profile/recording.h"
#include "runtime/hotspot/jvm_support.h"

/* The agent never loses a sample for lack of memory: it ends the window early instead. */
#define AGENT_LOSS_CAUSES LOSS_NO_MEMORY

typedef _Atomic uint64_t Counter;

/* What is counted of each event's samples. */
typedef enum {
    SAMPLES_TAKEN,
    SAMPLES_TRUNCATED,
    SAMPLES_LOST, /* plus a LossCause */
    SAMPLES_UNWRITTEN = SAMPLES_LOST + AGENT_LOSS_CAUSES,
    SAMPLES_SENT,
    SAMPLE_COUNTER_COUNT,
} SampleCounter;

/* Why all or part of a window will never reach the backend. */
typedef enum {
    DROP_TOO_OLD,
    DROP_REJECTED,
    DROP_DAMAGED,
    DROP_EXPIRED, /* it left the store before it was sent */
    DROP_CAUSE_COUNT,
} DropCause;

/* Each has one writer. No decision of the agent may rest on what another process wrote. */
typedef struct {
    Counter samples[EVENT_COUNT][SAMPLE_COUNTER_COUNT];
    struct {
        Counter events;          /* the EventSet that is sampled */
        Counter window_ns;       /* --window */
        Counter last_window_ns;  /* clock_now_ns() when the last one ended, or sampling began */
        Counter bpf_map_entries; /* of the maps that grow with processes, cgroups and files */
        Counter bpf_table_bytes; /* of unwind tables in use */
        Counter unwalkable_jvms[UNWALKABLE_KIND_COUNT]; /* in the last window */
        Counter untested_jvms;
    } collector;
    struct {
        Counter windows; /* now in it */
        Counter bytes;
        Counter history_seconds; /* that --retain and --max-store allow at the present rate */
        Counter written_windows;
        Counter write_errors;
        Counter lost_windows; /* which could never be written */
        Counter is_failing;   /* the last write failed */
        Counter clock_steps;
    } store;
    struct {
        Counter is_enabled;
        Counter backlog_windows;
        Counter known_windows; /* store.written_windows when the backlog was counted */
        Counter sent_windows;
        Counter sent_bytes;
        Counter errors; /* requests that failed, whether or not they were tried again */
        Counter dropped_windows[DROP_CAUSE_COUNT];
    } push;
} Counters;

/* Returns a descriptor of zeroed counters, which cannot be resized, or -1. */
int counters_create(GError **error);

/* A mapping lasts as long as the process. */
Counters *counters_map(int fd, GError **error);

/* Once `fd` is closed, a process without privileges has no way to write to them. */
const Counters *counters_map_read_only(int fd, GError **error);

/* Counts its samples, and those that it has lost. */
void counters_add_window(Counters *counters, Recording *window);

/* Since the last window ended, or sampling began. 0 before that. */
uint64_t counters_window_age_ns(const Counters *counters);

/* Whether windows have stopped coming. A failing disk or backend does not stop them. */
bool counters_show_stall(const Counters *counters);
