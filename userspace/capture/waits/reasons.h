/* The rules of profile/wait_reasons.h, for the records that BPF sends. */
#pragma once

#include "bpf/records.h"
#include "profile/wait_reasons.h"

/* `named` has the frames of `record`. */
static inline State reasons_state(Reasons *reasons, const Sample *named,
                                  const struct sample_record *record)
{
    WaitClues clues = {.is_for_io = record->wait.is_for_io,
                       .is_for_monitor = record->awaited.kind == AWAITS_MONITOR};
    return reasons_blocked_state(reasons, named, clues);
}

/* Whether a thread that wakes another from this stack gives up the lock that the other awaits. */
static inline bool reasons_releases_lock(Reasons *reasons, const Sample *named,
                                         const struct awaited *awaited)
{
    Wake wake = reasons_wake(reasons, named);
    return (awaited->kind == AWAITS_MONITOR && wake == WAKE_EXITS_MONITOR) ||
           (awaited->kind == AWAITS_SYNCHRONIZER && wake == WAKE_RELEASES_SYNCHRONIZER) ||
           (awaited->kind == AWAITS_OTHER && wake == WAKE_RELEASES_STAMPED_LOCK);
}
