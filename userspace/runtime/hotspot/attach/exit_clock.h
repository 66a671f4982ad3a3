/*
 * When a process ended, however late that is asked. The kernel stamps the time into a perf record;
 * nothing else keeps it, and a map is only good until shortly before.
 */
#pragma once

#include <stdint.h>
#include <sys/types.h>

typedef struct perf_event_mmap_page ExitClock; /* a page of header and one of records */

/* NULL if the kernel refuses. The other functions accept that. */
ExitClock *exit_clock_new(pid_t pid);
void exit_clock_free(ExitClock *clock);

/* The time at which the main thread ended; 0 if it has not. */
uint64_t exit_clock_read_ns(const ExitClock *clock);
