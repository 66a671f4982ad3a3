/* What a thread was doing. A stack of EVENT_WALL ends in it, and has it as the label `state`. */
#pragma once

#include "profile/recording.h"

typedef enum {
    STATE_RUNNING,
    STATE_RUNNABLE,  /* it waits for a CPU */
    STATE_THROTTLED, /* it would run, but its cgroup has used up its CPU limit */
    STATE_SAFEPOINT,
    STATE_LOCK,
    STATE_WAIT,
    STATE_SLEEP,
    STATE_NETWORK,
    STATE_DISK,
    STATE_OTHER,
    STATE_IDLE, /* it waits for work */
    STATE_COUNT,
} State;

extern const char *const STATE_NAMES[STATE_COUNT];

/* STATE_COUNT for any other name, and for NULL. */
State state_named(const char *name);

/* A stack's last frame, such as `[sleep]` or `[lock shop.Ledger]`. `class_name` may be NULL. */
FrameId state_ending(Recording *recording, State state, const char *class_name);
