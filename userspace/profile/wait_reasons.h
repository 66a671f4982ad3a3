/* Tells from a thread's named stack why it is blocked. docs/waiting.md gives the rules. */
#pragma once

#include "profile/reason_rules.h"
#include "profile/state.h"

/* Remembers what each frame of one recording means. */
typedef struct Reasons Reasons;

Reasons *reasons_new(const Recording *recording);
void reasons_free(Reasons *reasons);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reasons, reasons_free)

/* For when the recording has forgotten its frames. */
void reasons_forget_ids(Reasons *reasons);

/* What is known of a wait besides its stack. */
typedef struct {
    bool is_for_io;
    bool is_for_monitor;
    bool lacks_kernel_frames; /* so with a stripped C library, no frame says how it blocks */
} WaitClues;

/*
 * STATE_SAFEPOINT or a later one. `named` has no ending. Its frames may be truncated, and the
 * kernel's may be missing or unnamed.
 */
State reasons_blocked_state(Reasons *reasons, const Sample *named, WaitClues clues);

/* What a thread gives up that wakes another from this stack. */
Wake reasons_wake(Reasons *reasons, const Sample *named);
