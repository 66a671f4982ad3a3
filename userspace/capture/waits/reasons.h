/* Tells from a thread's named stack why it is blocked. docs/waiting.md gives the rules. */
#pragma once

#include "bpf/records.h"
#include "profile/state.h"

/* Remembers what each frame of one recording means. */
typedef struct Reasons Reasons;

Reasons *reasons_new(const Recording *recording);
void reasons_free(Reasons *reasons);

/* For when the recording has forgotten its frames. */
void reasons_forget_ids(Reasons *reasons);

/*
 * STATE_SAFEPOINT or a later one. `named` has the frames of `record`, with no ending. They may be
 * truncated, and the kernel's may be missing or unnamed.
 */
State reasons_state(Reasons *reasons, const Sample *named, const struct sample_record *record);

/* Whether a thread that wakes another from this stack is giving up the lock that the other awaits.
 */
bool reasons_releases_lock(Reasons *reasons, const Sample *named, const struct awaited *awaited);
