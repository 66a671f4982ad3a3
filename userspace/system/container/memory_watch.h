/*
 * A full cgroup refuses no allocation: it kills, without a word. So a thread watches the budget,
 * and calls out_of_memory_exit() just before.
 */
#pragma once

#include <stdint.h>

/* For the rest of the process's life. `max_resident` is as for memory_budget_new(). */
void memory_watch_start(uint64_t max_resident);

/* In between, the thread stands still and holds no lock, so the process may fork. */
void memory_watch_pause(void);
void memory_watch_resume(void);
