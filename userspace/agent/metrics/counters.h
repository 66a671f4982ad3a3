/* The agent's figures, in memory that it shares with the processes that push and serve them. */
#pragma once

#include "base/error.h"
#include "profile/recording.h"
#include "runtime/hotspot/unwalkable.h"

/* Those before that one: short of memory, the agent ends a window early and loses nothing. */
#define AGENT_LOSS_CAUSES LOSS_NO_MEMORY

typedef _Atomic uint64_t Counter;

/* Each part has one writer. No decision of the agent may rest on what another process wrote. */
typedef struct {
    struct {
        Counter samples;
        Counter truncated_samples;
        Counter lost_samples[AGENT_LOSS_CAUSES];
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
        Counter lost_samples; /* in those */
        Counter is_failing;   /* the last write failed */
        Counter clock_steps;
    } store;
    struct {
        Counter is_enabled;
        Counter backlog_windows;
        Counter known_windows; /* store.written_windows when the backlog was counted */
        Counter sent_windows;
        Counter sent_samples;
        Counter sent_bytes;
        Counter errors;           /* requests that failed, whether or not they were tried again */
        Counter too_old_windows;  /* for the backend; they stay in the store */
        Counter rejected_windows; /* in whole or in part, for good */
        Counter damaged_windows;
        Counter expired_windows; /* left the store before they were sent */
    } push;
} Counters;

/* Returns a descriptor of zeroed counters, which cannot be resized, or -1. */
int counters_create(GError **error);

/* A mapping lasts as long as the process. */
Counters *counters_map(int fd, GError **error);

/* Once `fd` is closed, a process without privileges has no way to write to them. */
const Counters *counters_map_read_only(int fd, GError **error);

/* Since the last window ended, or sampling began. 0 before that. */
uint64_t counters_window_age_ns(const Counters *counters);

/* Whether windows have stopped coming. A failing disk or backend does not stop them. */
bool counters_show_stall(const Counters *counters);
