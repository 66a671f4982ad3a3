/*
 * How old windows really are, whatever the wall clock does. A window's name has only wall time, so
 * the marker records when the machine booted by that clock, and since which window that holds.
 * These windows get an exact age. For one from before a reboot or a step of the clock, only the
 * lengths of the windows after it count. So no age is too high, and retention never deletes too
 * early.
 */
#pragma once

#include "agent/store/marker.h"
#include "agent/store/windows.h"

/* Both clocks, read together. */
typedef struct {
    char boot_id[UUID_SIZE];
    int64_t unix_ms;
    int64_t boot_ms; /* CLOCK_BOOTTIME, which goes on through a suspend */
} Moment;

Moment moment_now(void);

/* By how much the wall clock was stepped since `steady` began; 0 if not, or after a reboot. */
int64_t ages_step_ms(const SteadyClock *steady, const Moment *now);

/* Takes in a window that ended at `end`. */
void ages_note_window(SteadyClock *steady, const StoredWindow *window, const Moment *end);

/* The latest boot_ms at which a window can have ended, if what followed it began at `next_ms`. */
int64_t ages_latest_end_ms(const SteadyClock *steady, const StoredWindow *window, const Moment *now,
                           int64_t next_ms);

/* A new string, such as "3.5 h". */
char *ages_format(double seconds);
